import gzip
import hashlib
import io
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest
import soundfile

from bnp_apps.cli import main
from bnp_apps.common.messages import InputError
from bnp_apps.datasets.checksums import compute_content_checksum
from bnp_apps.datasets.obtain import UnavailableError, is_available, obtain
from bnp_apps.datasets.registry import WHOLE_REPOSITORY, get_entry

SPACED, TABLE = b"1 2\n3 4\n", b"x,y\n1,2\n3,4\n"
WITH_HEADER = {"convert": "numbers.add_header", "with": {"header": "x,y"}}


def list_cached_files(tmp_path):
    return [
        path for path in (tmp_path / "cache").rglob("*") if path.is_file() and path.stat().st_size
    ]


def test_a_file_is_downloaded_converted_and_then_found_in_the_cache(site, tmp_path):
    address = site.publish("set/t.csv.gz", TABLE, SPACED, **WITH_HEADER)
    path = obtain("set/t.csv.gz")
    assert gzip.decompress(path.read_bytes()) == TABLE and path.is_relative_to(tmp_path / "cache")
    assert obtain("set/t.csv.gz") == path and site.requests == [address]
    assert not list((tmp_path / "held").iterdir())


def test_damage_in_the_cache_is_repaired(site, tmp_path):
    site.publish("set/t.csv.gz", TABLE, SPACED, **WITH_HEADER)
    obtain("set/t.csv.gz")
    for path in list_cached_files(tmp_path):
        path.write_bytes(path.read_bytes()[:-3])
    assert gzip.decompress(obtain("set/t.csv.gz").read_bytes()) == TABLE


@pytest.mark.parametrize("pinned", [True, False])
@pytest.mark.parametrize(
    "fault, cause", [("changed", "checksum"), ("cut", "truncated"), ("gone", "404")]
)
def test_a_bad_download_is_refused_and_not_kept(site, tmp_path, fault, cause, pinned):
    address = site.publish("set/t.csv", TABLE, SPACED, pinned=pinned, **WITH_HEADER)
    if fault == "changed":
        site.served[address] = b"1 2\n3 5\n"
    elif fault == "cut":
        site.truncate_at = 4
    else:
        del site.served[address]
    with pytest.raises(UnavailableError, match=f"dataset:set/t.csv: .*{cause}.*BNP_DATA"):
        obtain("set/t.csv")
    assert not list_cached_files(tmp_path)
    site.served[address], site.truncate_at = SPACED, None
    assert obtain("set/t.csv").read_bytes() == TABLE


def test_a_repository_is_downloaded_once_for_all_its_files(site, tmp_path):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name in "ab":
            (tmp_path / name).write_text(name)
            tar.add(tmp_path / name, f"project-abc/data/{name}")
    for name in "ab":
        conversion = {"convert": "archives.member", "with": {"name": f"data/{name}"}}
        address = site.publish(
            name, name.encode(), b"<html>", WHOLE_REPOSITORY, False, **conversion
        )
    with pytest.raises(UnavailableError, match="could not be converted"):
        obtain("a")
    site.served[address] = packed.getvalue()
    assert [obtain(name).read_text() for name in "ab"] == ["a", "b"]
    assert site.requests == [address] * 2


def test_a_wheel_comes_from_the_users_index_and_is_checked(site):
    def build_wheel(content):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as files:
            files.writestr("toy/t.csv", content)
            files.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
            files.writestr(
                "toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1"
            )
        return packed.getvalue()

    name, valid_wheel = "toy-1-py3-none-any.whl", build_wheel(TABLE)
    source = {"wheel": "toy==1", "originals": {name: hashlib.sha256(valid_wheel).hexdigest()}}
    site.register("t.csv", TABLE, source, convert="archives.member", **{"with": {"name": "t.csv"}})
    site.served = {
        "/simple/toy/": f'<a href="/{name}">{name}</a>'.encode(),
        f"/{name}": build_wheel(""),
    }
    with pytest.raises(UnavailableError, match=r"checksum mismatch for toy-1"):
        obtain("t.csv")
    site.served[f"/{name}"] = valid_wheel
    assert obtain("t.csv").read_bytes() == TABLE


def test_the_data_directory_comes_first_and_is_checked(site):
    site.publish("set/t.csv.gz", TABLE)
    user_copy = site.copy_to_data_directory("set/t.csv.gz", TABLE)
    assert obtain("set/t.csv.gz") == user_copy
    for content in (gzip.compress(TABLE + b"5,6\n"), user_copy.read_bytes()[:-9], TABLE, b""):
        user_copy.write_bytes(content)
        with pytest.raises(InputError, match=r"held/set/t.csv.gz: .*checksum differs"):
            obtain("set/t.csv.gz")
        assert user_copy.read_bytes() == content
    assert not site.requests


def test_a_mistyped_data_directory_is_refused(site, tmp_path, monkeypatch):
    site.publish("t.csv", TABLE)
    monkeypatch.setenv("BNP_DATA", str(tmp_path / "absent"))
    with pytest.raises(InputError, match=r"BNP_DATA: .*absent is not a directory"):
        obtain("t.csv")
    monkeypatch.delenv("BNP_DATA")
    assert obtain("t.csv").read_bytes() == TABLE


def test_a_derived_file_needs_its_parent_and_is_written_to_the_cache(site, tmp_path):
    site.register("parent.txt", SPACED)
    site.register("t.csv", TABLE, **WITH_HEADER, **{"from": ["dataset:parent.txt"]})
    assert not is_available(get_entry("t.csv"))
    with pytest.raises(UnavailableError, match=r"parent.txt: the registry has no download"):
        obtain("t.csv")
    parent = site.copy_to_data_directory("parent.txt", SPACED)
    assert is_available(get_entry("t.csv")) and obtain("t.csv").read_bytes() == TABLE
    assert list((tmp_path / "held").iterdir()) == [parent]


def test_a_companion_arrives_in_the_same_directory(site):
    site.publish("set/walk.asf", b"bones")
    site.publish("set/walk.amc", b"frames", beside=["set/walk.asf"])
    assert obtain("set/walk.amc").with_suffix(".asf").read_bytes() == b"bones"


def test_jobs_at_once_share_one_download(site):
    large = SPACED * 200_000
    table = TABLE + TABLE[4:] * 199_999
    for name in ("a.csv", "b.csv"):
        address = site.publish(name, table, large, "shared.txt", **WITH_HEADER)
    command = [sys.executable, "-m", "bnp_apps", "data", "--fetch"]
    jobs = [subprocess.Popen([*command, name]) for name in ("a.csv", "a.csv", "b.csv")]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert obtain("a.csv").read_bytes() == obtain("b.csv").read_bytes() == table
    assert site.requests == [address]


def test_the_listing_downloads_only_when_asked(site, capsys):
    site.publish("set/t.csv", TABLE)
    site.register("other/private.csv", SPACED)
    assert main(["data"]) == 0 and not site.requests
    private, public = capsys.readouterr().out.splitlines()
    assert private.endswith("put it in BNP_DATA") and public.endswith("not fetched")
    assert main(["data", "set", "--fetch"]) == 0
    assert capsys.readouterr().out.endswith("cache/datasets/set/t.csv\n")
    assert main(["data", "--fetch"]) == 0
    assert "put it in BNP_DATA" in capsys.readouterr().out
    assert main(["data", "other/private.csv", "--fetch"]) == 2


def test_checksums_follow_the_contents_and_not_the_packing(tmp_path):
    def hash_audio(samples, rate, level):
        soundfile.write(tmp_path / "a.flac", samples, rate, compression_level=level)
        return compute_content_checksum(tmp_path / "a.flac", ".flac")

    def hash_arrays(save, **arrays):
        save(tmp_path / "a.npz", **arrays)
        return compute_content_checksum(tmp_path / "a.npz", ".npz")

    x = np.arange(6000, dtype=np.int16)
    assert hash_audio(x, 8000, 0.0) == hash_audio(x, 8000, 1.0) != hash_audio(x, 16000, 1.0)
    assert hash_audio(x, 8000, 0.0) != hash_audio(x[::-1], 8000, 0.0)
    plain = hash_arrays(np.savez, a=x, b=x[:5])
    assert plain == hash_arrays(np.savez_compressed, b=x[:5], a=x)
    assert plain != hash_arrays(np.savez, a=x.reshape(2, -1), b=x[:5])
    rows = np.array([[3.0, 4.0], [5.0, 12.0]])
    computed = hash_arrays(np.savez, plda_features=rows)
    assert computed == hash_arrays(np.savez, plda_features=rows * [1 + 1e-7, -1])
    assert computed != hash_arrays(np.savez, plda_features=rows + 0.5)
    for suffix in (".flac", ".npz"):
        for content in (b"", b"text", (tmp_path / f"a{suffix}").read_bytes()[:60]):
            (tmp_path / "bad").write_bytes(content)
            assert compute_content_checksum(tmp_path / "bad", suffix) is None
