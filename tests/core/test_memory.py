import pytest

import metricsdr as ms
from metricsdr.core import memory

LIMITED_JOBS = {
    "version 2": {
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/memory.max": "500000000\n",
        "sys/fs/cgroup/job/memory.current": "400000000\n",
        "sys/fs/cgroup/job/memory.stat": "anon 300000000\ninactive_file 100000000\n",
    },
    "version 1, in a container": {
        "proc/self/cgroup": "3:cpu,cpuacct:/docker/a\n2:memory:/docker/a\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "400000000\n",
        "sys/fs/cgroup/memory/memory.stat": "active_file 1\ntotal_active_file 100000000\n",
    },
}


@pytest.mark.parametrize("files", LIMITED_JOBS.values(), ids=LIMITED_JOBS)
def test_a_job_s_limit_counts_and_its_cached_files_do_not(tmp_path, monkeypatch, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    memory.require_memory(2e7, "This", "Stop.")
    with pytest.raises(ms.InputError, match=r"needs 0.3 GB of memory and 0.2 GB is available"):
        memory.require_memory(4e7, "This", "Stop.")


def test_a_system_without_control_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_ROOT", tmp_path)
    assert memory.available_bytes() > 0
