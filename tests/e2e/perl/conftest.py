import pytest


@pytest.fixture
def perl(tmp_path):
    """Starts scripts of tests/targets/perl, which end with the test."""
    started = []

    def start_script(build, script, *arguments, **options):
        started.append(build.start(tmp_path, script, *arguments, **options))
        return started[-1]

    yield start_script
    for target in started:
        target.end()
