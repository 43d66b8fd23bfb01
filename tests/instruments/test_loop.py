import asyncio
import threading

import pytest

from dynobox.instruments.loop import background_loop


def test_loop_passes_on_results_and_errors_and_leaves_nothing_running():
    async def begin():
        return threading.current_thread(), asyncio.create_task(asyncio.Event().wait())

    async def fail():
        raise KeyError("lost")

    with background_loop("probe") as loop:
        thread, task = loop.run(begin())
        with pytest.raises(KeyError, match="lost"):
            loop.run(fail())
    assert thread.name == "probe"
    assert not thread.is_alive()
    assert task.cancelled()
