import io
import struct
from datetime import date

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from mutagen.apev2 import APEv2

from tests.support.samples import mp3, sound
from webant.media.kinds import kind_of
from webant.media.mp3 import read_mp3

WESTERN = ["Björk", "Sigur Rós", "Mötley Crüe", "Coração", "¿Qué será?", "Déjà vu à Paris", "Þú ert", "Hyvää yötä", "It’s “Café” – Live…", "N° 5 ½", "ÉTÉ", "Straße", "Don´t", "«Été»", "Blue Öyster Cult", "20°C", "© 2001", "Ágætis byrjun", "L’été", "“Hello”", "Wait…"]  # fmt: skip
LOCAL = [
    *[(text, "gbk") for text in ["角落之歌", "苏云", "爱", "DJ小可", "Love 你", "朱镕基", "第1集", "A面"]],
    *[(text, "big5") for text in ["周杰倫", "愛", "五月天", "北非", "苗語"]],
    *[(text, "shift_jis") for text in ["さくら", "宇多田ヒカル", "愛"]],
    *[(text, "windows-1251") for text in ["Кино", "Я и ты", "ДДТ"]],
    ("아리랑", "euc-kr"),
]


def read(data, encoding=None):
    return read_mp3(io.BytesIO(data), encoding)


@pytest.mark.parametrize("version", [2, 3, 4])
def test_id3v2(version):
    media = read(
        mp3(title="月亮 Björk", artist=["A", "AC/DC"], album=b"Best", genre="(17)", seconds=3, version=version), "gbk"
    )
    assert media.values == {
        "title": "月亮 Björk",
        "artist": "A, AC/DC",
        "album": "Best",
        "genre": "Rock",
        "duration": 3,
    }
    assert media.fault is None


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_id3v1_cut_in_a_character(encoding):
    values = read(mp3(title=("a" + "歌" * 20).encode(encoding), genre=8, version=1), "gbk").values
    assert values == {"title": "a" + "歌" * (14 if encoding == "gbk" else 9), "genre": "Jazz", "duration": 1}


def test_date_author_and_language_only_when_sound():
    values = read(mp3(version=4, TDRC="2020-05-06", TEXT="Li", TLAN="chi")).values
    assert values == {"date": date(2020, 5, 6), "author": "Li", "language": "zh", "duration": 1}
    assert read(mp3(TYER="2020", TLAN="XXX")).values == {"duration": 1}


def test_ape_gives_what_id3_lacks():
    file, tags = io.BytesIO(mp3(title="ID3")), APEv2()
    tags.update({"Title": "APE", "Artist": "苏云"})
    tags.save(file)
    assert read(file.getvalue()).values == {"title": "ID3", "artist": "苏云", "duration": 1}


@pytest.mark.parametrize("encoding", [None, "utf-8", "utf-16le"])
def test_western_text_needs_no_encoding(encoding):
    texts = [*WESTERN, "Café"]
    assert [read(mp3(title=text.encode("cp1252")), encoding).values.get("title") for text in texts] == texts


@pytest.mark.parametrize("encoding", [None, "gbk", "big5", "shift_jis", "windows-1251", "utf-8"])
def test_utf8_is_read_under_any_encoding(encoding):
    texts = [*WESTERN, "苏云", "Кино", "Dvořák"]
    assert [read(mp3(title=text.encode()), encoding).values.get("title") for text in texts] == texts


@pytest.mark.parametrize(("text", "encoding"), LOCAL)
def test_local_text_needs_the_rules_encoding(text, encoding):
    data = mp3(title=text.encode(encoding), artist="Björk")
    assert read(data, encoding).values == {"title": text, "artist": "Björk", "duration": 1}
    if text not in ("Love 你", "周杰倫", "Я и ты", "ДДТ"):  # The detector takes these for a Latin alphabet.
        assert "title" not in read(data).values
        assert 'encoding="gbk"' in read(data).fault


def test_western_text_that_does_not_fit_the_rules_encoding_is_read():
    assert read(mp3(title="Déjà vu".encode("cp1252")), "gbk").values["title"] == "Déjà vu"


def test_another_latin_alphabet_is_believed():
    assert read(mp3(artist="Dvořák".encode("cp1250")), "windows-1250").values["artist"] == "Dvořák"


def test_a_wrong_encoding_is_named():
    assert 'not in encoding="utf-8"' in read(mp3(title="角落之歌".encode("gbk")), "utf-8").fault


def test_a_changing_bit_rate_needs_no_header():
    assert read(sound(1) + sound(4, 320) + b"damage" * 20_000 + sound(2, 128)).values == {"duration": 7}


def test_a_header_that_counts_the_frames_is_believed():
    first = (sound(0.024, 128)[:21] + b"Info" + struct.pack(">II", 1, 2500)).ljust(384, b"\0")
    assert read(first + sound(1)).values == {"duration": 60}


def test_wrapped_in_riff():
    chunks = {
        b"fmt ": struct.pack("<HHIIHH", 0x55, 1, 48000, 4000, 1, 0),
        b"data": sound(2),
        b"id3 ": mp3(title=b"abc", seconds=0),
    }
    body = b"WAVE" + b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
    data = b"RIFF" + struct.pack("<I", len(body)) + body
    assert (kind_of(data), read(data).values) == ("mp3", {"title": "abc", "duration": 2})


def test_a_cut_file_gives_its_whole_tags_only():
    media = read(mp3(title="Whole", artist="Cut in the middle", seconds=0)[:-8])
    assert media.values == {"title": "Whole"}
    assert "corrupt" in media.fault


def test_other_audio_behind_a_long_tag_is_no_mp3():
    assert read(mp3(title="x" * 9000, seconds=0) + b"fLaC" + bytes(99)).kind == "other"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=4, max_size=12))
def test_chinese_titles_come_back(title):
    # A few are valid UTF-8 too, which comes first.
    assume("\ufffd" in title.encode("gbk").decode(errors="replace"))
    assert read(mp3(title=title.encode("gbk")), "gbk").values["title"] == title


@pytest.mark.parametrize("encoding", ["gbk", "big5", "shift_jis"])
def test_a_western_name_stays_western_in_a_library_of_a_local_encoding(encoding):
    texts = ["Björk", "Motörhead", "Céline Dion", "Édith Piaf", "Beyoncé"]
    assert [read(mp3(title=text.encode("cp1252")), encoding).values.get("title") for text in texts] == texts
