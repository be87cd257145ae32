import hashlib
import json
import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import InputError
from audit.verify.checksums import hashing as manifest_hashing
from audit.verify.checksums import manifest as manifests
from audit.verify.checksums.lines import Manifest, checksum_line
from audit.verify.checksums.manifest import check_manifest, line_ending_form, make_manifest, manifest_bytes
from tests.lab import posix_only

ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"  # FIPS 180-2, appendix B.1
AWKWARD = ["plain", "two  spaces", " leading", "*star", "(a) = b", "данные.csv", "back\\slash", "new\nline", "cr\rname"]


@pytest.fixture
def check(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"abc")

    def check(text, **options):
        (tmp_path / "SUMS").write_bytes(text if isinstance(text, bytes) else text.encode())
        return check_manifest(tmp_path / "SUMS", **options)

    return check


def codes(found):
    return [fault.code for fault in found.faults]


@pytest.mark.parametrize(
    "text",
    [
        f"{ABC}  a.txt",
        f"{ABC} *a.txt\n",
        f"{ABC} a.txt\n",
        f"{ABC}\ta.txt\n",
        f"  {ABC.upper()}  ./a.txt\r\n",
        f"\ufeff# made today\r\n\r\n{ABC}  a.txt\r\n",
        f"{ABC}  a.txt\r\n".encode("utf-16"),
        f"\\{ABC}  a.txt\n",
        f"SHA256 (a.txt) = {ABC}\r\n",
        f"SHA2-256(a.txt)= {ABC}\n",
        f"SHA3-256 (a.txt) = {hashlib.sha3_256(b'abc').hexdigest()}\n",
        json.dumps([{"path": "a.txt", "sha256": ABC, "bytes": 3}]),
        "\ufeff" + json.dumps({"files": [{"path": "a.txt", "sha256": ABC.upper()}]}),
    ],
)
def test_each_spelling_checks_the_file(check, tmp_path, text):
    found = check(text)
    assert (found.ok, found.listed, found.matched) == (True, 1, 1)
    (tmp_path / "a.txt").write_bytes(b"abd")
    assert codes(check(text)) == ["changed"]


@posix_only
@pytest.mark.parametrize("options", [[], ["--tag"], ["--binary"]])
@pytest.mark.parametrize("tool", ["md5sum", "sha1sum", "sha224sum", "sha256sum", "sha384sum", "sha512sum"])
def test_reads_what_coreutils_writes(check, tmp_path, tool, options):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    for name in AWKWARD:
        (tmp_path / name).write_bytes(name.encode())
    found = check(subprocess.check_output([tool, *options, "--", *AWKWARD], cwd=tmp_path))
    assert (found.faults, found.matched, found.algorithms) == ([], len(AWKWARD), [tool.removesuffix("sum")])


@posix_only
@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_writes_what_coreutils_writes(tmp_path):
    names = sorted([*AWKWARD, "sub/.hidden"])
    for name in [*names, ".git/config"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(name.encode())
    assert manifest_bytes(make_manifest(tmp_path)) == subprocess.check_output(["sha256sum", *names], cwd=tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        ABC,
        f"{ABC}  ",
        f"{ABC[:-1]}  a.txt",
        f"{ABC[:-1]}g  a.txt",
        f"\\{ABC}  a\\.txt",
        f"{ABC}  a\0.txt",
        f"SHA512 (a.txt) = {ABC}",
        f"WHIRLPOOL (a.txt) = {ABC}",
        "<<<<<<< HEAD",
        pytest.param("SHA256 (" + ") = " * 100_000, id="long"),
    ],
)
def test_a_line_that_cannot_be_read_fails(check, line):
    found = check(f"{ABC}  a.txt\n{line}\n")
    assert [(fault.code, fault.line) for fault in found.faults] == [("malformed", 2)]
    assert (found.ok, found.matched) == (False, 1)


@pytest.mark.parametrize(
    "text",
    [
        "[",
        "{}",
        "[3]",
        '[{"path": "a.txt"}]',
        '[{"path": "a.txt", "sha256": null}]',
        f'[{{"path": "", "sha256": "{ABC}"}}]',
        f'[{{"path": "b", "path": "a.txt", "sha256": "{ABC}"}}]',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_json_that_cannot_be_read_fails(check, text):
    assert codes(check(text)) == ["malformed"]


@pytest.mark.parametrize("text", ["", "# nothing\n", "[]"])
def test_a_manifest_of_nothing_does_not_pass(check, text):
    assert codes(check(text)) == ["empty-manifest"]


def test_faults_are_told_apart(check, tmp_path):
    (tmp_path / "changed").write_bytes(b"x")
    (tmp_path / "converted").write_bytes(b"a\nb\n")
    (tmp_path / "folder").mkdir()
    crlf = hashlib.sha256(b"a\r\nb\r\n").hexdigest()
    found = check(f"{ABC}  a.txt\n{ABC}  changed\n{ABC}  gone\n{crlf}  converted\n{ABC}  folder\n{crlf}  a.txt\n")
    assert [(fault.file, fault.code) for fault in found.faults] == [
        ("changed", "changed"),
        ("gone", "missing"),
        ("converted", "line-endings"),
        ("folder", "unreadable"),
        ("a.txt", "changed"),
    ]
    assert "CRLF" in found.faults[2].problem
    assert (found.listed, found.matched) == (6, 1)


@pytest.mark.parametrize("tail", [b"\r\n", b"\r\r\n"])
def test_a_line_ending_across_two_blocks(tmp_path, tail):
    data = b"x" * (2**20 - 1) + tail + b"y\r\n"
    (tmp_path / "file").write_bytes(data)
    assert line_ending_form(tmp_path / "file", hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()) == "LF"


def test_extra_files_are_reported_on_request(check, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "new").write_bytes(b"")
    assert check(f"{ABC}  ./a.txt\n").ok
    assert [(fault.code, fault.file) for fault in check(f"{ABC}  ./a.txt\n", extra=True).faults] == [
        ("extra", "sub/new")
    ]


def test_names_from_windows_and_macos(check, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "caf\u00e9").write_bytes(b"abc")
    assert check(f"{ABC}  a.txt\n{ABC} *sub\\cafe\u0301\n", extra=True).faults == []


def test_paths_start_from_the_manifest_else_from_here(check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    assert check(f"{ABC}  {tmp_path.name}/a.txt\n").ok
    assert check(f"{ABC}  {tmp_path / 'a.txt'}\n").ok
    assert codes(check(f"{ABC}  a.txt\n", base=tmp_path.parent)) == ["missing"]


@posix_only
def test_a_pipe_is_not_waited_for(check, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert codes(check(f"{hashlib.sha256().hexdigest()}  pipe\n")) == ["unreadable"]
    with pytest.raises(InputError) as error:
        make_manifest(tmp_path)
    assert error.value.code == "unreadable-file"


def test_an_oversized_manifest_is_refused(check, monkeypatch):
    monkeypatch.setattr(manifests, "LARGEST_MANIFEST", 10)
    with pytest.raises(InputError) as error:
        check(f"{ABC}  a.txt\n")
    assert error.value.code == "too-large"


def test_shared_work_comes_back_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(manifest_hashing, "_FILES_PER_PROCESS", 2)
    contents = {f"é{index}": bytes([index]) * (300_000 if index % 4 == 0 else index - 1) for index in range(11)}
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    wanted = [hashlib.sha256(data).hexdigest() for data in contents.values()]
    assert manifest_hashing.hash_files(str(tmp_path), [*contents, "gone"]) == [*wanted, "missing"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text(st.sampled_from("ab *\\\n\r#()=é\u2028"), min_size=1), min_size=1))
def test_any_name_survives_writing_and_reading(names):
    manifest = Manifest("".join(checksum_line(name, ABC) for name in names).encode())
    assert ([name for name, _, _ in manifest], manifest.malformed) == (names, [])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from([ABC, " ", "*", "\\", "a", "SHA256 (", ") = ", "\r"])).map("".join)))
def test_every_line_is_either_listed_or_malformed(lines):
    manifest = Manifest("\n".join(lines).encode())
    seen = sorted([*manifest.malformed, *(number for _, _, number in manifest)])
    assert seen == [number for number, line in enumerate(lines, 1) if line.strip()]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_the_commands_make_and_check_a_release(lab, options):
    lab.write("release/data/a.txt", "abc")
    assert ABC in lab.audit("manifest", "release", *options).stdout
    for _ in range(2):
        lab.audit("manifest", "release", "--output", "release/SUMS", *options)
    assert lab.json("verify", "release/SUMS", "--extra")["listed"] == 1
    lab.write("release/data/a.txt", "abd")
    assert "data/a.txt" in lab.audit("verify", "release/SUMS", status=1).stdout


def test_a_redirected_manifest_leaves_itself_out(lab):
    lab.write("a.txt", "abc")
    with (lab.root / "SUMS").open("wb") as output:
        lab.spawn("manifest", ".", stdout=output).communicate()
    assert lab.read("SUMS") == f"{ABC}  a.txt\n"


def test_a_name_that_is_not_text_is_still_reported(lab):
    lab.write("SUMS", ABC.encode() + b"  caf\xe9\x1b[2J\n")
    assert len(lab.json("verify", "SUMS", status=1)["faults"]) == 1
    assert "\x1b" not in lab.audit("verify", "SUMS", status=1).output
