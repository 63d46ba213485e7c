"""Each conversion, on a small original in the real one's format."""

import gzip
import io
import json
import struct
import tarfile
import zipfile
from collections import Counter

import h5py
import numpy as np
import pytest
import soundfile
from Bio.PDB import PDBParser, PPBuilder
from scipy.io import savemat

from bnp_apps.datasets.convert import (
    archives,
    corpora,
    motion,
    numbers,
    proteins,
    speech,
    treebanks,
)
from harness.interfaces import ROOT

STRUCTURE = ROOT / "data/ramachandran/structures/1A8O.pdb.gz"


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes; or, given a dict, a zip or tar archive."""

    def write(content, name="original"):
        path = tmp_path / name
        if not isinstance(content, dict):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif name.endswith(".zip"):
            with zipfile.ZipFile(path, "w") as zipped:
                for member, data in content.items():
                    zipped.writestr(member, data)
        else:
            with tarfile.open(path, "w:gz") as tar:
                for member, data in content.items():
                    tar.add(write(data, "member"), member)
        return path

    return write


def format_rttm(*turns):
    return "".join(f"SPEAKER {r} 1 {a} {b} <NA> <NA> {who} <NA> <NA>\n" for r, a, b, who in turns)


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_archives(file, name):
    inside = {"p/b.txt": "b", "p/a.txt": "a", "p/q/c.txt": "c", "p/._a.txt.gz": gzip.compress(b"z")}
    path = file(inside, name)
    assert list(archives.read_members_by_name(path, "p/*.txt").items()) == [
        ("a.txt", b"a"),
        ("b.txt", b"b"),
    ]
    assert archives.member(path, "c.txt") == b"c"
    assert (
        archives.decompress_gzip(path, "*.gz")
        == archives.decompress_gzip(file(gzip.compress(b"z")))
        == b"z"
    )


def test_clips_are_cut_and_joined_without_loss(tmp_path):
    samples = np.random.default_rng(0).integers(-(2**15), 2**15, (2, 8001), np.int16)
    soundfile.write(tmp_path / "a.wav", samples[0] / 2**15, 8000, "FLOAT")
    soundfile.write(tmp_path / "b.wav", samples[1], 8000)
    flac = speech.join_audio(tmp_path / "a.wav", tmp_path / "b.wav", seconds=1)
    joined, rate = soundfile.read(io.BytesIO(flac), dtype="int16")
    assert rate == 8000 and np.array_equal(joined, samples[:, :8000].ravel())
    assert soundfile.info(io.BytesIO(speech.join_audio(tmp_path / "b.wav"))).frames == 8001


def test_turns(file):
    turns = file(format_rttm(("b", 1, 2, "MÉO"), ("a", 5, 4.5, "X"), ("c", 0, 1, "Y")))
    joined = format_rttm(("n", "5.000", "4.500", "X"), ("n", "31.000", "2.000", "MEO"))
    assert speech.join_turns(turns, "n", ["a", "b"], 30).decode() == joined
    excerpt = format_rttm(("n", "0.000", "1.000", "MÉO"), ("n", "3.000", "1.000", "X"))
    assert speech.extract_turns(turns, "n", [2, 6]).decode() == excerpt


def test_words_join_into_turns(file):
    def build_monologue(speaker, *terms):
        terms = [dict(zip(("start", "end", "type"), term)) for term in terms]
        return {"speaker": {"id": speaker}, "terms": terms}

    first = build_monologue(
        "A", (0, 1, "WORD"), (1.4, 2, "WORD"), (2, 2.4, "PUNCTUATION"), (2.6, 3, "WORD")
    )
    transcript = file(json.dumps({"monologues": [first, build_monologue("B", (3, 4, "WORD"))]}))
    turns = [("0.000", "2.000", "A"), ("2.600", "0.400", "A"), ("3.000", "1.000", "B")]
    assert speech.convert_transcript(transcript, "n", 0.5).decode() == format_rttm(
        *(("n", *t) for t in turns)
    )


def test_xvectors(file, tmp_path):
    def encode_kaldi_array(array):
        type_code = {4: b"F", 8: b"D"}[array.itemsize] + {1: b"V ", 2: b"M "}[array.ndim]
        return type_code + b"".join(struct.pack("<bi", 4, n) for n in array.shape) + array.tobytes()

    vectors = np.array([[4, 5, 1], [1, 1, 3]], np.float32)
    ark = file(
        b"".join(b"k%d \0B" % n + encode_kaldi_array(item) for n, item in enumerate(vectors)), "ark"
    )
    model = [np.array([0.0, 1.0]), np.array([[1.0, 1.0], [0.0, 2.0]]), np.array([1.0, 5.0])]
    plda = file(b"\0B<Plda> " + b"".join(map(encode_kaldi_array, model)) + b"</Plda> ", "plda")
    with h5py.File(tmp_path / "h5", "w") as transform:
        transform.update(
            mean1=np.ones(3), mean2=np.zeros(2), lda=np.array([[1, 0], [0, 1], [2, 0.0]])
        )
    packed = speech.convert_xvectors(
        ark, file("k0 r 0.0 1.44\nk1 r 0.24 1.68\n"), plda, tmp_path / "h5"
    )
    arrays = np.load(io.BytesIO(packed))
    assert np.array_equal(arrays["xvectors"], vectors) and list(arrays["end"]) == [1.44, 1.68]
    # The two vectors project to (0.6, 0.8) and (1, 0); the wider direction comes first.
    assert np.allclose(arrays["plda_features"], [[-0.4, 0.4], [-2, 0]])
    assert list(arrays["plda_between_variance"]) == [5, 1]


def test_mocap6(tmp_path):
    trials = np.zeros((2, 1), [(key, object) for key in ("X", "Xprev", "TrueZ", "filename")])
    steps = np.array([[0.1, 2], [3, 4], [5, 1 / 3]])
    for number, name in enumerate(["13_29", "13_30"]):
        values = steps * number
        trials[number, 0] = (
            values[1:],
            values[:-1],
            np.array([[2.0], [1.0]]),
            np.array([name], object),
        )
    names = {"ChannelNames": ["a.x", "b.y"], "ActionNames": ["Jog", "Twist"]}
    cells = {key: np.array(value, object) for key, value in names.items()}
    savemat(tmp_path / "m.mat", {"DataBySeq": trials, **cells})
    written = b"a.x,b.y\n0.1,2.0\n3.0,4.0\n5.0,0.3333333333333333\n"
    assert motion.convert_series(tmp_path / "m.mat", "13_30") == written
    assert (
        motion.convert_labels(tmp_path / "m.mat", "13_30")
        == b"label_id,label\n2,Twist\n2,Twist\n1,Jog\n"
    )


def test_small_tables(file):
    assert numbers.add_header(file("1.50 2\r\n3 4\r\n"), "a,b") == b"a,b\n1.50,2\n3,4\n"
    assert numbers.drop_row_names(file('"","x"\n"1",9.0\n'), "v") == b"v\n9.0\n"
    leads = file("  0.0e+00\t  1.4464000e-01\t  2.0e-03\t -1.0555000e+01\t")
    assert numbers.retime_leads(leads, 1, 0.004) == b"0.000 0.14464\n0.004 -10.555\n"


def test_segmentations(tmp_path):
    maps = np.arange(1, 13, dtype=np.uint16).reshape(2, 2, 3)
    cells = np.array([[{"Segmentation": item, "Boundaries": item * 0} for item in maps]], object)
    savemat(tmp_path / "g.mat", {"groundTruth": cells})
    stacked = np.load(io.BytesIO(numbers.convert_segmentations(tmp_path / "g.mat")))[
        "segmentations"
    ]
    assert stacked.dtype == np.uint16 and np.array_equal(stacked, maps)


def test_running_text(file):
    source = 'penn[\'train\'] = """ a 1\\\\/2 \r\n\r\n"""\r\npenn[\'test\'] = """ b \r\n"""\r\n'
    wheel = file({"treebank/__init__.py": source}, "w.zip")
    assert [corpora.convert_penn(wheel, split) for split in ("train", "test")] == [
        b" a 1\\/2 \n",
        b" b \n",
    ]

    files = {
        "brown/cb01": "\ta/at c/nn\n",
        "brown/ca01": "\na/at 1/2/cd\n\n1/2/cd\n",
        "brown/README": "a",
    }
    brown = file(files, "b.zip")
    assert corpora.convert_brown(brown, [0, 1], 1) == b"a 1/2\n"
    assert corpora.convert_brown(brown, [1, 9], 1) == b"1/2\na <unk>\n"

    texts = ["não_ADV\nSr._N\n._.\né_V\n".encode("latin-1"), b"outro_N\n"]
    tagged = file({f"mac_morpho/{n}.txt": text for n, text in enumerate(texts)}, "m.zip")
    assert corpora.convert_mac_morpho(tagged, [0]).decode() == "não Sr. .\né\n"


def test_the_completion_split_shares_out_every_token(file):
    ldac = file(gzip.compress(b"2 5:1 0:2\n" * 9 + b"3 7:4 2:2 1:1\n"))
    assert corpora.split_for_completion(ldac, "train") == b"2 0:2 5:1\n" * 9
    observed, scored = (
        Counter(dict(map(int, pair.split(b":")) for pair in line.split()[1:]))
        for line in (corpora.split_for_completion(ldac, part) for part in ("observed", "scored"))
    )
    assert observed + scored == {7: 4, 2: 2, 1: 1} and observed.total() == 3


def test_newsgroups(file):
    directory = "r-1/20news-bydate/20news-bydate-test/sci.med"
    repository = file({f"{directory}/7": b"Ume\xe5\r\n", f"{directory}/8": "other"})
    line = b'{"id": "sci.med/7", "split": "test", "label": "sci.med", "text": "Ume\\u00e5\\n"}\n'
    assert corpora.convert_newsgroups(repository, {"test/sci.med": "7"}) == line


def test_english_treebanks(file):
    tree = "\n( (S \n\t(NP (NN {}) )\n (-NONE- *T*-1) ))\n"
    line = "( (S (NP (NN {})) (-NONE- *T*-1)))\n"
    sample = file({f"treebank/combined/wsj_000{n}.mrg": tree.format(n) for n in (1, 2, 3)}, "t.zip")
    assert treebanks.convert_penn_sample(sample, [2, 3]).decode() == line.format(2) + line.format(3)

    directory = "r-1/src/main/resources/Propbank"
    texts = {
        name: "( (CODE <TURN>))" + tree.format(name) for name in ("a", "Z", "wsj_1", "x", "old/b")
    }
    masc = file({f"{directory}/{name}.mrg": text for name, text in texts.items()})
    assert treebanks.convert_masc(masc, [0, 2]).decode() == line.format("Z") + line.format("x")

    splits = "## test\n\n  * GUM_a\n  * GUM_reddit_b\n\n## test2\n\n  * GENTLE_c\n"
    trees = {f"gum-1/const/{n}.ptb": f"(ROOT\n  (NN {n}))" for n in ("GUM_a", "GENTLE_c")}
    gum = file({"gum-1/splits.md": splits, **trees})
    assert treebanks.convert_gum(gum, "test") == b"(ROOT (NN GUM_a))\n"


def test_keyaki(file):
    text = """( (IP-MAT (NP-SBJ *pro*) (CP (C 0)) (NP-1;{X} (NUM 10) (PU \u3000)))\n (ID 1;JP))
        ( (FRAG stray (N 語)) (ID 2;JP))
        ( (IP (VB a) (VB2 b)) (PU c) (ID 3;JP))"""
    repository = file({"k-1/treebank/diet_1.psd": text, "k-1/treebank/book_1.psd": "( (N 本))"})
    assert (
        treebanks.convert_keyaki(repository, [0]).decode()
        == "( (IP-MAT (NP (NUM 10) (PU \u3000))))\n"
    )


@pytest.mark.filterwarnings("ignore")
def test_angles_agree_with_biopython_and_subsets_follow_their_rules(file):
    pdb = gzip.decompress(STRUCTURE.read_bytes()).decode()
    table = proteins.build_angle_table(file({"r-1/PDB/1a8o.pdb": pdb}), "1a8o:A")
    header, *lines = (line.split("\t") for line in table.decode().splitlines())
    rows = [dict(zip(header, line)) for line in lines]
    structure = PDBParser().get_structure("", io.StringIO(pdb))
    (peptide,) = PPBuilder().build_peptides(structure, aa_only=False)
    expected = np.degrees(peptide.get_phi_psi_list()[1:-1])
    assert np.allclose(
        [[float(row["phi"]), float(row["psi"])] for row in rows], expected, atol=0.006
    )
    assert rows[0]["left"] == "MET" and Counter(row["ss"] for row in rows)["H"] > 35

    without_one = "".join(line for line in pdb.splitlines(True) if line[21:26] != "A 180")
    broken = proteins.build_angle_table(file({"r-1/PDB/1a8o.pdb": without_one}), "1a8o:A")
    assert broken.count(b"\n") == table.count(b"\n") - 3

    good = rows[0] | {"bmax": "40.0", "partial": "0", "ss": "C", "split": "train"}
    changes = [
        {},
        {"ss": "H"},
        {"bmax": "40.1"},
        {"partial": "1"},
        {"left": "UNK"},
        {"split": "test"},
    ]
    text = "".join(
        "\t".join(row) + "\n" for row in [header, *((good | c).values() for c in changes)]
    )
    path = file(gzip.compress(text.encode()))
    counts = [
        proteins.select_subset(path, "train", *rule).count(b"\n") - 1
        for rule in ([], ["HE"], ["", 100])
    ]
    assert counts == [2, 1, 0]
