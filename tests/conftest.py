"""Here rather than in e2e/, because a parallel run's controller loads no deeper file."""


def pytest_unconfigure(config):
    """Ends the output on one line that adds up the run."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {outcome: len(reports) for outcome, reports in reporter.stats.items()}
        failed = count.get("failed", 0) + count.get("error", 0)
        skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
        reporter.write_line(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")
