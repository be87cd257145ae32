"""Checksum files from b2sum, GnuPG, PowerShell and BagIt. Each passes when intact, and fails when a file changes."""

import hashlib

import pytest

CONTENT = b"one\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()
UPPER = SHA256.upper()
WHOLE = r"C:\Users\Some One\release\a.csv"
SIGNED = f"""\
-----BEGIN PGP SIGNED MESSAGE-----
Hash: SHA512

{SHA256}  a.csv
-----BEGIN PGP SIGNATURE-----
Version: 2

c2hhcGUgb25seQ==
=AAAA
-----END PGP SIGNATURE-----
"""
FORMS = {
    "B2SUMS": f"{hashlib.blake2b(CONTENT).hexdigest()}  a.csv\n",
    "B2SHORT": f"{hashlib.blake2b(CONTENT, digest_size=32).hexdigest()}  a.csv\n",
    "B2TAGGED": f"BLAKE2b-256 (a.csv) = {hashlib.blake2b(CONTENT, digest_size=32).hexdigest()}\n",
    "SHA3SUMS": f"{hashlib.sha3_256(CONTENT).hexdigest()}  a.csv\n",
    "SUMS.asc": SIGNED,
    "a.csv.sha256": f"{UPPER}\r\n",
    "a.csv.md5": f"{hashlib.md5(CONTENT).hexdigest()}  -\n",
    "table.txt": f"\r\nAlgorithm  Hash   Path  \r\n---------  ----   ----  \r\nSHA256     {UPPER}   {WHOLE}  \r\n\r\n",
    "list.txt": f"\r\n\r\nAlgorithm : SHA256\r\nHash      : {UPPER}\r\nPath      : {WHOLE}\r\n\r\n",
    "hashes.csv": f'#TYPE FileHash\r\n"Algorithm","Hash","Path"\r\n"SHA256","{UPPER}","{WHOLE}"\r\n',
}


def codes(lab, *arguments):
    return [(fault["code"], fault["file"]) for fault in lab.json("verify", *arguments, status=1)["faults"]]


@pytest.mark.parametrize("name", FORMS)
def test_each_form(lab, name):
    lab.write("a.csv", CONTENT)
    lab.write(name, FORMS[name].encode("utf-16" if name.endswith(".txt") else "utf-8"))
    assert lab.json("verify", name)["matched"] == 1
    lab.write("a.csv", "two\n")
    assert codes(lab, name) == [("changed", "a.csv")]


def test_the_algorithm_is_named_and_a_tag_is_believed(lab):
    lab.write("a.csv", CONTENT)
    assert lab.json("verify", lab.write("SUMS", FORMS["B2SUMS"]))["algorithms"] == ["blake2b"]
    lab.write("SUMS", f"SHA512 (a.csv) = {hashlib.blake2b(CONTENT).hexdigest()}\n")
    assert codes(lab, "SUMS") == [("changed", "a.csv")]


def test_a_signature_is_not_checked_and_hides_no_line(lab):
    lab.write("a.csv", CONTENT)
    assert "signature was not checked" in lab.audit("verify", lab.write("SUMS", SIGNED)).stdout
    lab.audit("verify", "SUMS", "--strict", status=1)
    lab.write("SUMS", f"{SIGNED}nonsense\n")
    assert [fault["line"] for fault in lab.json("verify", "SUMS", status=1)["faults"]] == [11]


def test_a_bag(lab):
    lab.write("bag/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n")
    lab.write("bag/data/50% a.csv", CONTENT)
    listed = lab.write("bag/manifest-sha256.txt", f"{SHA256} \t data/50%25 a.csv\r\n".encode()).read_bytes()
    lab.write("bag/tagmanifest-md5.txt", f"{hashlib.md5(listed).hexdigest()} manifest-sha256.txt\n")
    assert lab.json("verify", "bag")["matched"] == 2
    lab.write("bag/data/more.csv", CONTENT)
    assert codes(lab, "bag") == [("extra", "data/more.csv")]
    lab.write("bag/manifest-sha256.txt", listed + f"{SHA256} data/more.csv\n".encode())
    assert codes(lab, "bag") == [("changed", "manifest-sha256.txt")]
