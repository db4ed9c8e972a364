import pytest

from algorank.formats.tables import encoding as detection
from support.files import read_table, save

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
LABELS = [
    ("cp1251", "да|нет"),
    ("cp1251", "Москва|Казань|Київ"),
    ("koi8-r", "кошка|собака"),
    ("cp1250", "Łódź|Kraków|Gdańsk"),
    ("cp1250", "červená|žlutá"),
    ("cp1250", "Győr|Pécs"),
    ("gbk", "男|女"),
    ("gbk", "北京|上海|广州"),
    ("gbk", "尼日利亚|丹麦语|马拉维"),
    ("big5", "台北|高雄"),
    ("cp932", "はい|いいえ"),
    ("cp932", "東京|大阪"),
    ("cp932", "リンゴ|バナナ|オレンジ"),
    ("cp932", "りんご|みかん|ぶどう"),
    ("euc_jp", "りんご|みかん|東京"),
    ("cp949", "서울|부산"),
    ("cp1252", "città|più|sì"),
    ("cp1252", "São Paulo|Maranhão"),
    ("cp1252", "Ålesund|Tromsø"),
    ("cp1252", "très bien|Noël"),
    ("cp1252", "£5.20|£17"),
    ("cp1252", "0.8 ± 0.1|5 µs|20 °C|3 m³"),
    *((name, "Łódź|東京|да") for name in UNICODE),
]


@pytest.mark.parametrize("plain_rows", [0, 300])
@pytest.mark.parametrize(("encoding", "labels"), LABELS)
def test_a_few_labels_are_enough_however_late(tmp_path, monkeypatch, encoding, labels, plain_rows):
    monkeypatch.setattr(detection, "_SAMPLE_BYTES", 1000)
    expected = ["other"] * plain_rows + labels.split("|") * 3
    text = "BMI,label\n" + "".join(f"21.5,{label}\n" for label in expected)
    cells, remarks = read_table(save(tmp_path / "a.csv", text.encode(encoding)))
    assert list(cells) == ["BMI", "label"]
    assert list(cells["label"]) == expected
    assert ("set encoding" in remarks) != encoding.startswith("utf")


def test_an_import_names_the_code_page(read):
    text = "dataset,algorithm,score\nпогода,x,1\n"  # noqa: RUF001
    assert "table.csv was read as cp1251 text" in read(text.encode("cp1251")).warnings
