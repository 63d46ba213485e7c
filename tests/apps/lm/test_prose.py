from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer

from bnp_apps.common.io.prose import tokenize_sentences

PIECES = [*"a5é .,:;?\"'`()»-\0\n", " ", " ", "''", "...", "'s", "n't", "'tis", "cannot", "wanna"]
MIDDLES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
SENTENCES = st.tuples(st.sampled_from(["", "a"]), MIDDLES, st.sampled_from(["", "a.", "a", " ."]))


@settings(max_examples=300)
@given(st.lists(SENTENCES.map("".join), max_size=8))
def test_words_are_those_that_nltk_finds_in_each_sentence(sentences):
    expected = [NLTKWordTokenizer().tokenize(" ".join(sentence.split())) for sentence in sentences]
    assert tokenize_sentences(sentences) == expected
