"""Gauge files made and taken apart with NumPy, from their definitions. Links are [t, z, y, x, mu, 3, 3]."""

import struct
import zlib

import numpy as np

LIME_MAGIC, MILC_MAGIC = 0x456789AB, 20103


def random_links(extents, seed=0):
    noise = np.random.default_rng(seed).standard_normal((*extents[::-1], 4, 3, 3, 2)) @ [1, 1j]
    links = np.linalg.qr(noise).Q
    links[..., 2, :] = np.cross(links[..., 0, :], links[..., 1, :]).conj()
    return links


def extents_of(links):
    return list(links.shape[3::-1])


def plaquette(links):
    def two_steps(mu, nu):
        return links[..., mu, :, :] @ np.roll(links[..., nu, :, :], -1, 3 - mu)

    planes = [(mu, nu) for nu in range(4) for mu in range(nu)]
    return 3 * np.mean([(two_steps(mu, nu) * two_steps(nu, mu).conj()).real for mu, nu in planes])


def link_trace(links):
    return np.trace(links, axis1=-2, axis2=-1).real.mean() / 3


def stored(links, bits=64, order=">", rows=3):
    return links[..., :rows, :].astype(f"{order}c{bits // 4}").tobytes()


def rotated_sums(words):
    wide = np.asarray(words, np.uint64)
    turned = (wide << (np.arange(len(wide), dtype=np.uint64) % period) for period in (29, 31))
    return [int(np.bitwise_xor.reduce(each | each >> 32)) & 0xFFFFFFFF for each in turned]


def nersc_checksum(data, order=">"):
    return int(np.frombuffer(data, f"{order}u4").sum(dtype=np.uint32))


def scidac_checksums(data, volume):
    return rotated_sums([zlib.crc32(site) for site in np.frombuffer(data, np.uint8).reshape(volume, -1)])


def nersc_parts(links, bits=64, order=">", rows=3, **changes):
    """The header and the data. A change to None removes that key."""
    data = stored(links, bits, order, rows)
    keys = {f"DIMENSION_{axis}": extent for axis, extent in enumerate(extents_of(links), 1)} | {
        "DATATYPE": "4D_SU3_GAUGE" + "_3x3" * (rows == 3),
        "ENSEMBLE_LABEL": "a = b, and END_HEADER too",
        "CHECKSUM": f"{nersc_checksum(data, order):x}",
        "PLAQUETTE": f"{plaquette(links):.10f}",
        "LINK_TRACE": f"{link_trace(links):.10f}",
        "FLOATING_POINT": f"IEEE{bits}{'BIG' if order == '>' else 'LITTLE'}",
    }
    lines = [f"{key} = {value}\n" for key, value in (keys | changes).items() if value is not None]
    return f"BEGIN_HEADER\n{''.join(lines)}END_HEADER\n".encode(), data


def nersc(*arguments, **options):
    return b"".join(nersc_parts(*arguments, **options))


def milc(links, order=">", site_list=None, magic=MILC_MAGIC):
    sites = links.reshape(-1, 4, 3, 3)
    data = stored(sites if site_list is None else sites[np.asarray(site_list) % len(sites)], 32, order)
    header = struct.pack(f"{order}5i64si", magic, *extents_of(links), b"today", site_list is not None)
    listed = b"" if site_list is None else np.asarray(site_list, f"{order}i4").tobytes()
    return header + listed + struct.pack(f"{order}2I", *rotated_sums(np.frombuffer(data, f"{order}u4"))) + data


def lime_records(links, bits=64, rows=3):
    x, y, z, t = extents_of(links)
    data = stored(links, bits, rows=rows)
    suma, sumb = scidac_checksums(data, x * y * z * t)
    prologue = '<?xml version="1.0" encoding="UTF-8"?>'
    return {
        "scidac-private-file-xml": f"{prologue}<scidacFile><dims>{x} {y} {z} {t} </dims></scidacFile>\0",
        "scidac-private-record-xml": f"<scidacRecord><precision>{'FD'[bits == 64]}</precision></scidacRecord>\0",
        "xlf-info": "plaquette < 1 & more",
        "ildg-format": f'{prologue}\n<ildgFormat xmlns="http://www.lqcd.org/ildg">\n <field> su3gauge </field>\n'
        f"{'<rows>2</rows>' * (rows == 2)}<precision>{bits}</precision><!-- <lx>1</lx> -->\n"
        f" <lx> {x} </lx><ly>{y}</ly><lz>{z}</lz><lt>\n{t}\n</lt>\n</ildgFormat>",
        "ildg-binary-data": data,
        "scidac-checksum": f"{prologue}<scidacChecksum><suma>{suma:x}</suma><sumb>{sumb:x}</sumb></scidacChecksum>\0",
    }


def lime(records):
    """A payload of None leaves that record out."""
    file = b""
    for name, text in records.items():
        if text is not None:
            payload = text.encode() if isinstance(text, str) else text
            file += struct.pack(">IHHQ128s", LIME_MAGIC, 1, 0, len(payload), name.encode())
            file += payload + bytes(-len(payload) % 8)
    return file


def split_lime(file):
    """Yields the type, the flags and the payload of each record."""
    while file:
        magic, version, flags, length, name = struct.unpack_from(">IHHQ128s", file)
        assert (magic, version) == (LIME_MAGIC, 1) and len(file) >= 144 + length + -length % 8
        yield name.rstrip(b"\0").decode(), flags, file[144 : 144 + length]
        file = file[144 + length + -length % 8 :]
