"""The command line's help and its answers to a mistyped command, in Turkish."""

import re

import pytest

from tahsil.cli.main import COMMANDS

pytestmark = pytest.mark.parametrize("engine", ["sqlite"])
ENGLISH = re.compile(r"Usage|Options|Commands|Arguments|required|default|Show |<\w+>|FILE|NAME")


def test_help_is_turkish_for_every_command(tahsil):
    waiting = [[]]
    for words in waiting:
        shown = tahsil(*words, "--help")
        assert (shown.status, ENGLISH.findall(shown.out)) == (0, []), words
        assert shown.out.startswith(" ".join(["Kullanım: tahsil", *words]))
        commands = shown.out.partition("Komutlar:")[2].partition("\n\n")[0]
        waiting += [[*words, word] for word in re.findall(r"(?m)^  (\S+)", commands)]
    assert len(waiting) > len(COMMANDS) and ["import", "bank"] in waiting


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("raport", "raport adında bir komut yok. Bkz. `tahsil --help`"),
        ("import faturalar", "faturalar adında bir komut yok. Bkz. `tahsil import --help`"),
        ("import bank", "Şu eksik: DOSYA..."),
        ("report aging --colour", "--colour adında bir seçenek yok"),
        ("report aging --format pdf", "şuna uymuyor: --format table|json|csv|xlsx"),
        ("report aging --as-of", "--as-of seçeneğinin değeri eksik"),
        ("report aging now", "fazla ya da eksik kelime"),
    ],
)
def test_a_mistyped_command_is_told_what_is_wrong(tahsil, line, said):
    answer = tahsil(*line.split())
    assert (answer.status, answer.out) == (2, "")
    assert said in answer.err
