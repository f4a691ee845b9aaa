import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparselift._read import decoding
from sparselift._read.decoding import decode, lines_of
from sparselift._read.source import Source


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Café"),
        ("cp1252", "It’s “late” – again… £5, ½ of it"),
        ("cp1252", "Grüße aus Köln, señor; déjà vu à São Paulo på Ærø"),
        ("cp1252", "Çà et là, l'œuf coûte 3 €"),
        ("mac_roman", "Le café était fermé, à côté"),
        ("cp850", "Die Größe ändert sich für Käufer"),
        ("cp1250", "Przesyłka nie dotarła, proszę o zwrot pieniędzy za książkę"),
        ("cp1250", "Zásilka nepřišla, prosím o vrácení peněz a děkuji, účet"),
        ("cp1254", "Kartım hâlâ gelmedi, şikayet ediyorum, değil mi"),
        ("cp1251", "Моя карта так и не пришла, верните деньги за доставку"),
        ("cp1253", "Η κάρτα μου δεν έφτασε ποτέ, θέλω τα χρήματά μου πίσω"),
        ("cp932", "カードがまだ届いていません。返金をお願いします。"),
        ("gb18030", "我的银行卡还没有收到，请问什么时候可以退款给我们？"),
        ("cp949", "카드가 아직 도착하지 않았습니다. 환불을 부탁드립니다."),
        ("utf-16-le", "Моя карта так и не пришла"),
        ("utf-16", "我的银行卡"),
        ("utf-8", "a\0b"),
    ],
)
def test_encodings_are_told_apart(encoding, text):
    content = f"text,label\n{text},a\n"
    assert decode(content.encode(encoding)) == content


def test_windows_bytes_are_read_late_in_a_file_and_among_utf8():
    late = b"plain\n" * 100_000 + b"caf\xe9 \x81\n"
    assert list(lines_of(Source("late", io.BytesIO(late))))[-1] == "café \x81\n"
    assert decode("déjà ".encode() + b"caf\xe9") == "déjà café"


@given(
    st.lists(st.text("ab é\x85\x0c", max_size=30), min_size=1),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 20),
)
def test_lines_are_whole_wherever_a_block_ends(lines, ending, block):
    text = "".join(line + ending for line in lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "_CHARACTERS_AT_ONCE", block)
        found = list(lines_of(Source("lines", io.BytesIO(text.encode()))))
    assert found == re.findall(f"[^\r\n]*{ending}", text)
