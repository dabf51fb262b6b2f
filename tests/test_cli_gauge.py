"""ritz gauge, and through it every variant of the gauge formats."""

import gzip
import struct
from pathlib import Path
from xml.etree import ElementTree

import gauge_files as g
import numpy as np
import pytest
from conftest import ritz, run

pytestmark = pytest.mark.skipif(b"  gauge " not in run("--help").stdout, reason="built without the lattice")

EXTENTS = [4, 2, 6, 8]
VOLUME = np.prod(EXTENTS)
U = g.random_links(EXTENTS)
HEADER, DATA = g.nersc_parts(U)
RECORDS = g.lime_records(U)
ILDG_FORMAT = RECORDS["ildg-format"]
NO_SCIDAC = dict.fromkeys(["scidac-private-file-xml", "scidac-private-record-xml"])
BARE = g.lime({"ildg-binary-data": DATA})


def gauge(content, *options, **more):
    Path("field").write_bytes(content)
    return ritz("gauge", "field", *options, **more)


def lime_with(changes):
    return g.lime(RECORDS | changes)


def scidac(bits):
    records = g.lime_records(U, bits) | {"ildg-format": None}
    return g.lime({name.replace("ildg", "scidac"): payload for name, payload in records.items()})


def spoiled(value):
    links = U.copy()
    links[7, 5, 1, 3, 2, 2, 1] = value
    return links


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


# The content; then its format, bits, rows and byte order, and whether it has a checksum.
VARIANTS = {
    "nersc": (g.nersc(U), "nersc 64 3 big yes"),
    "nersc, two rows": (g.nersc(U, 32, rows=2), "nersc 32 2 big yes"),
    "nersc, little": (g.nersc(U, 64, "<", 2), "nersc 64 2 little yes"),
    "nersc, 3X3": (g.nersc(U, DATATYPE="4D_SU3_GAUGE_3X3"), "nersc 64 3 big yes"),
    "nersc, Grid's IEEE32": (g.nersc(U, 32, "<", FLOATING_POINT="IEEE32"), "nersc 32 3 little yes"),
    "nersc, Grid's IEEE64": (g.nersc(U, 64, "<", FLOATING_POINT="IEEE64"), "nersc 64 3 little yes"),
    "nersc, MILC's IEEE32": (g.nersc(U, 32, FLOATING_POINT="IEEE32"), "nersc 32 3 big yes"),
    "nersc, no FLOATING_POINT": (g.nersc(U, 32, rows=2, FLOATING_POINT=None), "nersc 32 2 big yes"),
    "nersc, unchecked": (g.nersc(U, CHECKSUM=None, PLAQUETTE=None, LINK_TRACE=None), "nersc 64 3 big no"),
    "ildg": (lime_with({}), "ildg 64 3 big yes"),
    "ildg, 32 bits": (g.lime(g.lime_records(U, 32) | NO_SCIDAC), "ildg 32 3 big yes"),
    "ildg, two rows": (g.lime(g.lime_records(U, rows=2)), "ildg 64 2 big yes"),
    "ildg, unchecked": (lime_with(NO_SCIDAC | {"scidac-checksum": None}), "ildg 64 3 big no"),
    "ildg, a blank first line": (lime_with(NO_SCIDAC | {"ildg-format": "\n " + ILDG_FORMAT}), "ildg 64 3 big yes"),
    "ildg, a broken attribute": (
        lime_with(NO_SCIDAC | {"ildg-format": ILDG_FORMAT.replace('ildg">', 'ildg"a=b>')}),
        "ildg 64 3 big yes",
    ),
    "ildg, no closing tag": (lime_with(NO_SCIDAC | {"ildg-format": ILDG_FORMAT[:-13]}), "ildg 64 3 big yes"),
    "ildg, no XML in its record": (lime_with({"ildg-format": "a field"}), "ildg 64 3 big yes"),
    "scidac": (scidac(64), "scidac 64 3 big yes"),
    "scidac, 32 bits": (scidac(32), "scidac 32 3 big yes"),
    "milc": (g.milc(U), "milc 32 3 big yes"),
    "milc, little": (g.milc(U, "<"), "milc 32 3 little yes"),
    "milc, listed": (g.milc(U, "<", np.random.default_rng(0).permutation(VOLUME)), "milc 32 3 little yes"),
}

AS_SAVED = {
    "CR LF": HEADER.replace(b"\n", b"\r\n") + DATA,
    "CR": HEADER.replace(b"\n", b"\r") + DATA,
    "lower case": HEADER.lower() + DATA,
    "upper case": HEADER.upper() + DATA,
    "no spaces": HEADER.replace(b" = ", b"=") + DATA,
    "tabs and margins": HEADER.replace(b" = ", b"\t=\t").replace(b"\n", b"  \n\t").rstrip(b"\t") + DATA,
    "blank lines": b"\n" + HEADER.replace(b"\n", b"\n\n") + DATA,
    "byte order mark": b"\xef\xbb\xbf" + HEADER + DATA,
    "final newline": HEADER + DATA + b"\n",
    "no newline after the header": HEADER[:-1] + DATA,
    "0x": HEADER.replace(b"CHECKSUM = ", b"CHECKSUM = 0x") + DATA,
    "repeated key": HEADER.replace(b"DATATYPE", b"DIMENSION_1 = 4\nDATATYPE") + DATA,
    "Fortran's exponent": g.nersc(U, PLAQUETTE=f"{g.plaquette(U):.8E}".replace("E", "D")),
}

DAMAGED = {
    "nersc, a flipped bit": (flipped(g.nersc(U), -999), "checksum is wrong"),
    "ildg, a flipped bit": (flipped(lime_with({}), -999), "checksum is wrong"),
    "milc, a flipped bit": (flipped(g.milc(U), -999), "checksum is wrong"),
    "milc, its second checksum": (flipped(g.milc(U), 95), "checksum is wrong"),
    "nersc, short": (g.nersc(U)[:-1], "too short"),
    "nersc, short with CR LF": (AS_SAVED["CR LF"][:-1], "too short"),
    "nersc, long": (g.nersc(U) + bytes(8), "too long"),
    "nersc, only a header": (HEADER[:-1], "too short"),
    "nersc, half a header": (HEADER[:60], "END_HEADER is missing"),
    "nersc, odd": (g.nersc(U, DIMENSION_2=3), "must be even"),
    "nersc, zero": (g.nersc(U, DIMENSION_2=0), "positive"),
    "nersc, large": (g.nersc(U, DIMENSION_4=1 << 22), "too short"),
    "nersc, absurd": (g.nersc(U, DIMENSION_1=1 << 32, DIMENSION_2=1 << 32), "at most 2^28"),
    "nersc, no number": (g.nersc(U, DIMENSION_3="6.5"), "DIMENSION_3 '6.5'"),
    "nersc, no extent": (g.nersc(U, DIMENSION_3=None), "DIMENSION_3 is missing"),
    "nersc, two extents": (HEADER.replace(b"DATATYPE", b"DIMENSION_1 = 2\nDATATYPE") + DATA, "both '4' and '2'"),
    "nersc, swapped extents": (g.nersc(U, DIMENSION_1=2, DIMENSION_2=4), "plaquette is wrong"),
    "nersc, link trace": (g.nersc(U, LINK_TRACE=g.link_trace(U) + 2e-6), "link trace is wrong"),
    "nersc, SU(2)": (g.nersc(U, DATATYPE="4D_SU2_GAUGE"), "DATATYPE is '4D_SU2_GAUGE'"),
    "nersc, VAX": (g.nersc(U, FLOATING_POINT="VAX"), "FLOATING_POINT is 'VAX'"),
    "nersc, no hexadecimal": (g.nersc(U, CHECKSUM="none"), "CHECKSUM 'none'"),
    "nersc, wrong byte order": (g.nersc(U, 64, "<", CHECKSUM=None, FLOATING_POINT="IEEE64BIG"), "a link of the site"),
    "nersc, NaN": (g.nersc(spoiled(np.nan), 64, "<", PLAQUETTE=None), "(3, 1, 5, 7) holds NaN"),
    "milc, Inf": (g.milc(spoiled(np.inf)), "(3, 1, 5, 7) holds NaN or Inf"),
    "ildg, NaN": (g.lime(g.lime_records(spoiled(np.nan))), "(3, 1, 5, 7) holds NaN"),
    "ildg, unchecked": (g.lime(g.lime_records(spoiled(2)) | {"scidac-checksum": None}), "7) is not unitary"),
    "ildg, short": (lime_with({})[:-999], "too short"),
    "ildg, short of its checksum": (lime_with({})[:-200], "too short"),
    "ildg, an endless record": (BARE[:8] + b"\xff" * 8 + BARE[16:], "too short"),
    "ildg, no record": (BARE + bytes(200), "no LIME record"),
    "ildg, no links": (lime_with({"ildg-binary-data": None}), "no record ildg-binary-data"),
    "ildg, no extents": (BARE, "extents"),
    "ildg, two fields": (lime_with({}) + BARE, "several fields"),
    "ildg, two lattices": (lime_with({"ildg-format": ILDG_FORMAT.replace("<ly>2", "<ly>4")}), "disagree"),
    "ildg, odd": (g.lime(g.lime_records(g.random_links([3, 2, 2, 2]))), "must be even"),
    "ildg, negative": (lime_with({"ildg-format": ILDG_FORMAT.replace("<ly>2", "<ly>-2")}), "<ly>"),
    "ildg, precision": (lime_with({"ildg-format": ILDG_FORMAT.replace(">64<", ">32<")}), "too long"),
    "ildg, 16 bits": (lime_with({"ildg-format": ILDG_FORMAT.replace(">64<", ">16<")}), "32 or 64"),
    "ildg, SU(2)": (lime_with({"ildg-format": ILDG_FORMAT.replace("su3", "su2")}), "'su2gauge'"),
    "ildg, no sums": (lime_with({"scidac-checksum": "<suma>12</suma>"}), "<sumb>"),
    "scidac, a quark": (lime_with({"scidac-private-record-xml": "<datatype>DiracFermion</datatype>"}), "Fermion"),
    "milc, short": (g.milc(U)[:-4], "too short"),
    "milc, half a header": (g.milc(U)[:40], "too short"),
    "milc, negative": (g.milc(U)[:4] + struct.pack(">i", -4) + g.milc(U)[8:], "positive"),
    "milc, old": (g.milc(U, magic=59354), "before version 5"),
    "milc, a site twice": (g.milc(U, site_list=[0, *range(VOLUME - 1)]), "0 twice"),
    "milc, a site beyond": (g.milc(U, site_list=range(1, VOLUME + 1)), "beyond the lattice"),
    "compressed": (gzip.compress(g.nersc(U)), "gunzip"),
    "empty": (b"", "empty"),
    "a matrix": (b"%%MatrixMarket matrix", "not a NERSC, ILDG, SciDAC or MILC"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_variant_gives_its_links(name, device):
    content, facts = VARIANTS[name]
    result = gauge(content, "--convert", "out.nersc", "--device", device)
    result["checksum"] = "yes" if result["checksum"] else "no"
    assert " ".join(str(result[key]) for key in ("format", "bits", "rows", "byte_order", "checksum")) == facts
    assert (result["status"], result["extents"], result["device"]) == ("ok", EXTENTS, device)
    rounding = 3e-7 if result["bits"] == 32 else 1e-15
    assert abs(result["plaquette"] - g.plaquette(U)) + abs(result["link_trace"] - g.link_trace(U)) < rounding
    assert abs(np.frombuffer(Path("out.nersc").read_bytes()[-len(DATA) :], ">c16") - U.ravel()).max() < rounding


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_nersc_header_reads_however_it_was_saved(name):
    result = gauge(AS_SAVED[name])
    assert result["checksum"] == f"{g.nersc_checksum(DATA):08x}"
    assert result["plaquette"] == pytest.approx(g.plaquette(U), abs=1e-15)


def test_links_may_begin_and_end_with_bytes_that_look_like_newlines():
    raw = bytearray(g.stored(U, 64, "<"))
    raw[0:2] = b"\n\n"
    links = np.frombuffer(raw, "<c16").reshape(U.shape)
    header, data = g.nersc_parts(links, 64, "<")
    for content in header + data, header + data + b"\n", header + b"\n" + data, header[:-1] + b"\r" + data:
        assert gauge(content)["plaquette"] == pytest.approx(g.plaquette(links), abs=1e-15)


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_refused_with_the_cause(name):
    content, cause = DAMAGED[name]
    needs_the_field = "plaquette" in cause or "link trace" in cause
    result = gauge(content, "--convert", "out", *([] if needs_the_field else ["--max-memory", "64K"]), exit_status=2)
    assert result["message"].startswith("field: ") and cause in result["message"]
    assert result["status"] in ("bad-file", "not-finite") and not Path("out").exists()


@pytest.mark.parametrize("bits", [32, 64])
def test_a_binary_record_alone_needs_only_its_extents(bits):
    result = gauge(g.lime({"ildg-binary-data": g.stored(U, bits)}), "--extents", "4x2x6x8")
    assert (result["bits"], result["checksum"]) == (bits, None)
    assert result["plaquette"] == pytest.approx(g.plaquette(U), abs=1e-7)


def converted(*options):
    result = gauge(g.nersc(U), "--convert", *options)
    return result["converted"], Path(options[0]).read_bytes()


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize("rows", [2, 3])
def test_a_written_nersc_file_follows_the_format(precision, rows, device):
    facts, file = converted("out.nersc", "--precision", precision, "--device", device, *["--two-rows"] * (rows == 2))
    bits = 32 if precision == "single" else 64
    header, _, data = file.partition(b"END_HEADER\n")
    keys = dict(line.split(" = ") for line in header.decode().splitlines()[1:])
    assert header.startswith(b"BEGIN_HEADER\n") and data == g.stored(U, bits, rows=rows)
    assert [int(keys[f"DIMENSION_{axis}"]) for axis in range(1, 5)] == EXTENTS
    assert (keys["DATATYPE"], keys["FLOATING_POINT"]) == ("4D_SU3_GAUGE" + "_3x3" * (rows == 3), f"IEEE{bits}BIG")
    assert keys["CHECKSUM"] == facts["checksum"] == f"{g.nersc_checksum(data):08x}"
    assert [float(keys["PLAQUETTE"]), float(keys["LINK_TRACE"])] == pytest.approx([g.plaquette(U), g.link_trace(U)])


@pytest.mark.parametrize(("kind", "bits"), [("ildg", 64), ("ildg", 32), ("scidac", 64)])
def test_a_written_lime_file_follows_the_format(kind, bits, device):
    _, file = converted("out", "--format", kind, "--device", device, *["--precision", "single"] * (bits == 32))
    names, flags, payloads = zip(*g.split_lime(file), strict=True)
    scidac_xml = ["private-file-xml", "file-xml", "private-record-xml", "record-xml"]
    ildg = ["ildg-format", "ildg-data-lfn"] * (kind == "ildg")
    assert names == (*(f"scidac-{name}" for name in scidac_xml), *ildg, f"{kind}-binary-data", "scidac-checksum")
    assert flags == (0x8000, 0x4000, 0x8000, *[0] * (len(names) - 4), 0x4000)
    assert payloads[-2] == g.stored(U, bits)

    texts = [ElementTree.fromstring(payload) for payload in payloads if payload.startswith(b"<?xml")]
    values = {(element.tag.split("}")[-1], element.text) for text in texts for element in text}
    suma, sumb = g.scidac_checksums(payloads[-2], VOLUME)
    assert {("dims", "4 2 6 8 "), ("suma", f"{suma:08x}"), ("sumb", f"{sumb:08x}")} <= values
    assert {("precision", "FD"[bits == 64]), ("typesize", str(18 * bits // 8)), ("datacount", "4")} <= values
    assert not ildg or {("field", "su3gauge"), ("precision", str(bits)), ("lx", "4"), ("lt", "8")} <= values


def test_a_written_milc_file_follows_the_format(device):
    _, file = converted("out.milc", "--device", device)
    assert (file[:20], file[84:]) == (g.milc(U)[:20], g.milc(U)[84:])


def test_checksums_run_on_from_slab_to_slab(device):
    links = np.tile(U, (2, 2, 5, 3, 1, 1, 1))
    gauge(g.milc(links), "--convert", "out.milc", "--device", device)
    assert Path("out.milc").read_bytes()[84:] == Path("field").read_bytes()[84:]
    suma, sumb = g.scidac_checksums(g.stored(links, 32), links[..., 0, 0, 0].size)
    result = ritz("gauge", "field", "--convert", "out.lime", "--precision", "single", "--device", device)
    assert result["converted"]["checksum"] == f"{suma:08x} {sumb:08x}"


def test_a_saved_field_is_replaced_only_by_force():
    Path("out").write_text("a year's work")
    assert "--force" in gauge(g.nersc(U), "--convert", "out", exit_status=2)["message"]
    gauge(g.nersc(U)[:-1], "--convert", "out", "--force", exit_status=2)
    assert Path("out").read_text() == "a year's work"
    gauge(g.nersc(U), "--convert", "out", "--force")
    assert ritz("gauge", "out")["format"] == "ildg"
    assert "replace the input" in ritz("gauge", "out", "--convert", "./out", "--force", exit_status=2)["message"]


def test_a_field_may_come_through_a_pipe():
    assert ritz("gauge", "/dev/stdin", "--device", "cpu", input=g.milc(U))["format"] == "milc"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--format nersc", "--convert"),
        ("--convert out --format openqcd", "one of nersc"),
        ("--convert out.milc --two-rows", "only a NERSC file"),
        ("--convert missing/out", "cannot write"),
        ("--extents 4,2,6", "four whole numbers"),
        ("--extents 4,2,6,8,2", "four whole numbers"),
        ("--extents 4,2,6,7", "must be even"),
        ("--extents 2,4,6,8", "not what was asked for"),
    ],
)
def test_bad_usage_is_refused(options, cause):
    assert cause in gauge(g.nersc(U), *options.split(), exit_status=2)["message"]


def test_a_field_too_large_is_out_of_memory():
    assert gauge(g.nersc(U), "--max-memory", "64K", exit_status=3)["status"] == "out-of-memory"


def test_the_table_says_what_was_found():
    Path("field").write_bytes(VARIANTS["nersc, unchecked"][0])
    table = run("gauge", "field", "--convert", "out.milc", "--profile").stdout.decode()
    assert table.startswith("field: 4 x 2 x 6 x 8, NERSC, 64-bit, no checksum\n")
    assert f"{g.plaquette(U):.12f}" in table and "wrote out.milc: 4 x 2 x 6 x 8, MILC, 32-bit, checksum " in table
    assert "launches" in table
