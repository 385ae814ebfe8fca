import pytest

import metricsdr as ms
from metricsdr.core.errors import Option


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def remedied():
    """Expect a refusal that offers the option `follow`, and read again with it.

    The option has the value that the message shows, unless `answer` gives the user's own.
    """

    def remedied(read, *arguments, follow, answer=None, **options):
        with pytest.raises(ms.InputError) as refusal:
            read(*arguments, **options)
        offered = {it.name: it.value for it in refusal.value.args if isinstance(it, Option)}
        assert follow in offered, str(refusal.value)
        return read(*arguments, **options | {follow: offered[follow] if answer is None else answer})

    return remedied
