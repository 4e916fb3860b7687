import subprocess
import sys

import pytest

from commands import environment
from reco.ops.parts import prefect_part
from reco.ops.project import Project

pytestmark = pytest.mark.slow


def test_prefect_knows_the_settings_that_batch_its_writes(tmp_path):
    # It ignores a name that it does not know, and takes whole seconds only.
    ask = (
        "from prefect.settings import get_current_settings as now; s = now().server.services;"
        "tasks = s.task_run_recorder;"
        "print(tasks.batch_size, int(tasks.flush_interval), s.event_persister.batch_size)"
    )
    env = environment() | prefect_part(Project(tmp_path), 4200).env
    said = subprocess.check_output([sys.executable, "-c", ask], env=env)
    assert said.split() == [b"200", b"1", b"200"]
