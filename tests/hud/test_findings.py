import pytest

from hud import Finding, notable

FAILURES = """
FAILED tests/test_auth.py::test_refresh - AssertionError: assert 401 == 200
  ⎿  3 failed, 39 passed in 2.1s
E   KeyError: 'user_id'
error[E0308]: mismatched types
src/app.ts(14,7): error TS2322: Type 'string' is not assignable to type 'number'.
main.c:12:5: error: expected ';' before 'return'
--- FAIL: TestParse (0.00s)
npm ERR! code ELIFECYCLE
fatal: not a git repository
CONFLICT (content): Merge conflict in app.py
Tests:       2 failed, 10 passed, 12 total
thread 'main' panicked at src/main.rs:4:5:
  ⎿  Error: Exit code 1
bash: pnpm: command not found
● The build failed because libssl is missing. Let me install it.
● Two tests are still failing after the change.
I couldn't connect to the database.
  ✕ renders the header (12 ms)
make: *** [Makefile:12: all] Error 2
2025-03-01 10:22:01 ERROR worker lost its connection
test result: FAILED. 11 passed; 1 failed; 0 ignored
Found 4 errors in 2 files (checked 31 source files)
SyntaxError: Unexpected token {
ModuleNotFoundError: No module named 'yaml'
 ! [rejected]        main -> main (non-fast-forward)
● Running the migration failed with a lock timeout.
not ok 3 - parses dates
"""
FINDINGS = """
● The root cause is a stale cache key in the session store.
● I found the bug: the loop skips the last row.
• It turns out the token is refreshed twice.
✦ The problem is that the index is never rebuilt.
● Found it. The timeout is read before the config is loaded.
There's a race between the writer and the cleanup task.
"""
NOISE = """
42 passed, 0 failed in 1.2s
test result: ok. 12 passed; 0 failed; 0 ignored
Tests run: 14, Failures: 0, Errors: 0, Skipped: 0
Success: no issues found in 12 source files
No errors or failures.
● Let me check why the tests are failing.
● I'll look for the root cause.
● Now I'll add error handling for failed requests.
● The tests no longer fail.
● Bash(pytest -k "failed or error")
● Read(src/errors.py)
• Ran rg "FAILED" logs/
$ grep -r "Error: " src
    raise ValueError("failed to parse")
    except ConnectionError as error:
      12 +    logger.error("Upload failed")
+   console.log("Error: " + e);
src/db.py:40:        raise RuntimeError("connection refused")
    return fmt.Errorf("open failed: %w", err)
    # retry if the request failed
    error: str | None = None
    FAILED = "failed"
tests/test_errors.py::test_failed_login PASSED
  ✓ shows an error when the upload fails (3 ms)
  ⎿  Found 12 files
a1b2c3d Fix crash when the build fails
  ☐ Fix the tests that are failing
● Checking whether the deploy failed.
● If the migration fails, it rolls back.
● The function returns None when parsing fails.
● Added 3 error messages to the form.
Searched for "permission denied" in src
    "status": "FAILED",
> why are the tests failing?
● I need to understand what the problem is.
● The 2 failing tests now pass.
    print("3 failed")
  ⎿  Updated errors.py with 2 additions
● I'm going to check the failed jobs.
● This handles the case where the connection timed out.
    Raises ValueError if parsing fails.
warning: unused variable `error`
"""


@pytest.mark.parametrize("line", FAILURES.strip("\n").split("\n"))
def test_a_failure(line):
    assert [finding.failure for finding in notable([line])] == [True]


@pytest.mark.parametrize("line", FINDINGS.strip("\n").split("\n"))
def test_a_finding(line):
    assert [finding.failure for finding in notable([line])] == [False]


@pytest.mark.parametrize("line", NOISE.strip("\n").split("\n"))
def test_noise(line):
    assert notable([line]) == []


def test_the_content_of_a_file_is_not_news_but_the_output_of_a_test_is():
    printed = ["  ⎿  The upload failed.", "     3 failed"]
    assert notable(["● Bash(cat README.md)", *printed]) == []
    assert [finding.line for finding in notable(["● Read(a.py)", "● Bash(pytest)", *printed])] == [2, 3]


def test_two_hundred_tool_calls_yield_only_the_failure_once():
    calls = [line for n in range(200) for line in (f"● Read(src/error{n}.py)", f"  ⎿  Read {n} lines")]
    failure = "  ⎿  \x1b[31m1 failed\x1b[0m, x ≠ 0"
    assert notable([*calls, "● Bash(pytest)", failure, failure]) == [Finding(401, "1 failed, x ≠ 0", True)]
