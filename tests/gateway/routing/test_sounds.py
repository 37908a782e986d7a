from gateway.routing.sounds import FAR, distance


def test_a_word_too_long_to_say_is_compared_by_plain_edits():
    """Weighed sound by sound, `p` for `b` would cost half as much, and the comparison seconds."""
    word = "kado" * 250

    assert distance(word, word) == 0
    assert distance(f"p{word}", f"b{word}") == 1 / 1001
    assert distance(word, "yams") == FAR
