"""The second training process."""

import contextlib
import os

import pytest

from agribot_description import InputError
from agribot_rl.learning.twin import Twin


def twin_of(function):
    return contextlib.closing(Twin(contextlib.nullcontext(function)))


def test_it_answers_from_another_process_that_is_gone_once_closed():
    with twin_of(lambda number: (2 * number, os.getpid())) as twin:
        for number in (1, 21):
            twin.ask(number)
            doubled, pid = twin.answer()
            assert doubled == 2 * number and pid != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_its_error_is_raised_here():
    with twin_of(lambda: 1 / 0) as twin, pytest.raises(ZeroDivisionError):
        twin.ask()
        twin.answer()


def test_its_death_is_an_error_and_no_hang():
    with twin_of(lambda: os._exit(1)) as twin, pytest.raises(InputError, match="died"):
        twin.ask()
        twin.answer()
