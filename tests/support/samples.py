"""Small PDF, MP3 and PNG files, built from their formats' descriptions."""

import struct
import zlib
from hashlib import md5

from pdfminer.arcfour import Arcfour
from pdfminer.pdfdocument import PDFStandardSecurityHandler

PICTURE = None
"""In place of a page's text: a page with nothing but a picture."""
_ID = b"0123456789abcdef"


def pdf(text="Hello", *, title=None, author=None, date=None, language=None, links=(), xmp=None, password=None):
    """`text` is one page's, in any script, or a list of pages. Properties given as bytes are written as they are.

    `links` are annotations on the first page. With a `password` it is locked, and with "" only its owner has one.
    """
    pages = text if isinstance(text, list) else [text]
    key, lock = _lock(password) if password is not None else (None, b"")
    objects = [b"", b""]

    def add(body):
        objects.append(body)
        return b"%d 0 R" % len(objects)

    def sealed(data, number):
        return Arcfour(md5(key + struct.pack("<I", number)[:3] + b"\0\0").digest()[:10]).encrypt(data) if key else data

    def string(value, number=None):
        data = value if isinstance(value, bytes) else value.encode("ascii" if value.isascii() else "utf-16")
        return b"<%s>" % sealed(data, number or len(objects) + 1).hex().encode()

    def stream(data, entries=b""):
        return add(b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(data), sealed(data, len(objects) + 1)))

    # Letters beyond ASCII take the codes from 128, so a sample has at most 128 different ones.
    others = sorted({letter for page in pages for letter in page or "" if not letter.isascii()})
    codes = {chr(code): code for code in range(32, 127)} | {letter: 128 + at for at, letter in enumerate(others)}
    meanings = "".join(f"<{code:02x}> <{letter.encode('utf-16-be').hex()}>\n" for letter, code in codes.items())
    table = stream(f"begincmap {len(codes)} beginbfchar\n{meanings}endbfchar endcmap".encode())
    widths = b"/FirstChar 0/LastChar 255/Widths[%s]" % (b"600 " * 256)
    font = add(b"<</Type/Font/Subtype/Type1/BaseFont/Courier%s/ToUnicode %s>>" % (widths, table))
    picture = stream(b"\x80", b"/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8")
    notes = [add(b"<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI%s>>>>" % string(link)) for link in links]
    kids = []
    for page in pages:
        if page is PICTURE:
            uses, content = b"/XObject<</P %s>>" % picture, b"595 0 0 842 0 0 cm /P Do"
        else:
            lines = (b"<%s>'" % bytes(map(codes.get, line)).hex().encode() for line in page.split("\n"))
            uses, content = b"/Font<</F %s>>" % font, b"BT /F 9 Tf 12 TL 30 820 Td %s ET" % b" ".join(lines)
        entries = b"/Resources<<%s>>/Contents %s/Annots[%s]" % (uses, stream(content), b" ".join([] if kids else notes))
        kids.append(add(b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]%s>>" % entries))
    properties = {b"/Title": title, b"/Author": author, b"/CreationDate": date}
    info = add(b"<<%s>>" % b"".join(name + string(value) for name, value in properties.items() if value))
    more = b"/Lang" + string(language, 1) if language else b""
    more += b"/Metadata " + stream(xmp.encode(), b"/Type/Metadata/Subtype/XML") if xmp else b""
    objects[0] = b"<</Type/Catalog/Pages 2 0 R%s>>" % more
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(kids), b" ".join(kids))
    return _bound(objects, b"/Root 1 0 R/Info %s%s" % (info, lock))


def locked_pdf(text="Secret"):
    return pdf(text, password="sesame")


def scanned_pdf(pages=1, **properties):
    return pdf([PICTURE] * pages, **properties)


def _bound(objects, trailer):
    data, places = bytearray(b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"), []
    for number, body in enumerate(objects, 1):
        places.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (size, b"".join(places))
    return bytes(data + table + b"trailer\n<</Size %d%s>>\nstartxref\n%d\n%%%%EOF\n" % (size, trailer, len(data)))


def _lock(password):
    """The key and the trailer's entries for 40-bit RC4, with copying and printing forbidden."""
    padding = PDFStandardSecurityHandler.PASSWORD_PADDING
    padded = (password.encode() + padding)[:32]
    owner = Arcfour(md5((b"owner" + padding)[:32]).digest()[:5]).encrypt(padded)
    key = md5(padded + owner + struct.pack("<i", -64) + _ID).digest()[:5]
    user = Arcfour(key).encrypt(padding)
    entries = f"/Encrypt<</Filter/Standard/V 1/R 2/P -64/O<{owner.hex()}>/U<{user.hex()}>>>"
    return key, f"{entries}/ID[<{_ID.hex()}><{_ID.hex()}>]".encode()


def mp3(*, title=None, artist=None, album=None, genre=None, seconds=1, version=3, **frames):
    """Text is written as Unicode, bytes as they are under the claim of Latin-1, and a list as several values.

    `version` is 2, 3 or 4 for ID3v2, or 1 for ID3v1, which takes bytes and a genre's number. `frames` go by their ids.
    """
    if version == 1:
        fields = b"".join((field or b"")[:30].ljust(30, b"\0") for field in (title, artist, album))
        return sound(seconds) + b"TAG" + fields + bytes(34) + bytes([255 if genre is None else genre])
    ids = ("TT2", "TP1", "TAL", "TCO") if version == 2 else ("TIT2", "TPE1", "TALB", "TCON")
    body = b""
    for name, value in (dict(zip(ids, (title, artist, album, genre), strict=True)) | frames).items():
        if value is not None:
            texts = value if isinstance(value, list) else [value]
            if isinstance(texts[0], bytes):
                data = b"\0" + b"\0".join(texts)
            else:
                data = b"\1" + b"\0\0".join(text.encode("utf-16") for text in texts)
            size = _seven_bits(len(data)) if version == 4 else len(data).to_bytes(4)
            body += name.encode() + (size[1:] if version == 2 else size + b"\0\0") + data
    return (b"ID3%c\0\0%s%s" % (version, _seven_bits(len(body)), body) if body else b"") + sound(seconds)


def sound(seconds, kilobits=32):
    """Frames of silence at 48 kHz, each 24 ms long."""
    header = b"\xff\xfb%c\xc0" % ({32: 1, 128: 9, 320: 14}[kilobits] << 4 | 4)
    return header.ljust(kilobits * 3, b"\0") * round(seconds / 0.024)


def _seven_bits(number):
    return bytes(number >> shift & 0x7F for shift in (21, 14, 7, 0))


def png(number=0):
    """One pixel, of another colour for each number."""
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0),
        b"IDAT": zlib.compress(b"\0" + number.to_bytes(3)),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(4) for name, data in chunks.items()
    )
