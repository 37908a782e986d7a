import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gateway.speech.phrases import AFTER, BEFORE, LIVE, OVERLAP, WHOLE, Segmenter, frames


def segment(runs, pace=LIVE):
    """Each frame is one sample that holds its own number."""
    chances = [chance for chance, count in runs for _ in range(count)]
    segmenter = Segmenter(pace)
    cuts = [segmenter.push(np.array([number]), chance) for number, chance in enumerate(chances)]
    return [phrase for phrase in (*cuts, segmenter.close()) if phrase], chances


@given(
    st.lists(st.tuples(st.integers(5, 500), st.integers(0, 120)), min_size=1, max_size=10),
    st.sampled_from([LIVE, WHOLE]),
)
def test_every_frame_of_speech_is_heard_once_and_in_order(talk, pace):
    phrases, chances = segment([run for spoken, pause in talk for run in ((1, spoken), (0, pause))], pace)
    heard = [int(n) for phrase in phrases for n in phrase.samples[OVERLAP * phrase.overlaps :]]
    assert heard == sorted(set(heard))
    assert {number for number, chance in enumerate(chances) if chance} <= set(heard)
    assert max(len(phrase.samples) for phrase in phrases) <= frames(30)


def test_a_blip_is_not_speech_before_a_note_or_after_it():
    assert segment([(0, 50), (0.9, 4), (0, 50), (0.9, 4), (0, 50)])[0] == []
    (phrase,), _ = segment([(1, 30), (0, 50), (0.9, 2), (0, 50)])
    assert len(phrase.samples) == 30 + AFTER


def test_a_long_silence_is_shortened_and_does_not_strand_a_short_phrase():
    (phrase,), _ = segment([(0, 500), (1, 30), (0, 500), (1, 30), (0, 500)])
    assert len(phrase.samples) == 2 * (BEFORE + 30 + AFTER)


def test_a_long_phrase_is_cut_in_its_longest_pause():
    (first, second), _ = segment([(1, 130), (0, 4), (1, 40), (0, 10), (1, 40), (0, 4), (1, 100)])
    assert 174 < first.samples[-1] < 184
    assert not second.overlaps


def test_a_breath_is_not_left_as_a_phrase_of_its_own():
    assert len(segment([(1, LIVE.at_best_pause - 10), (0, 10), (0.4, 3), (0, 50)])[0]) == 1


def test_speech_without_a_pause_is_cut_with_an_overlap():
    (first, second), _ = segment([(1, frames(15))])
    assert second.overlaps
    assert list(first.samples[-OVERLAP:]) == list(second.samples[:OVERLAP])


def test_a_phrase_is_faint_if_the_detector_was_never_certain():
    assert segment([(0.7, 20)])[0][0].faint
    assert not segment([(0.7, 20), (0.99, 1)])[0][0].faint
