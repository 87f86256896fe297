"""The filter on Hermes's log."""

import logging

from offcuts.plugin.side_channels import listen_to_the_log

LINE = "API call failed (attempt %s/%s) for a prompt with PRIVATE words"


def test_only_named_fields_are_handed_on_and_every_line_still_reaches_the_handlers(caplog):
    heard, logger = [], logging.getLogger("run_agent")
    level, stop = logger.level, listen_to_the_log(heard.append)
    logger.warning(LINE, 2, 3)
    logger.warning("Something else")
    stop()
    logger.warning(LINE, 3, 3)
    assert heard == [{"line": "attempt failed", "session_id": "", "attempt": "2", "most": "3"}]
    assert (len(caplog.records), logger.level) == (3, level)


def test_a_fault_of_ours_costs_no_line(caplog):
    stop = listen_to_the_log(lambda fields: 1 / 0)
    logging.getLogger("run_agent").warning(LINE, 1, 3)
    stop()
    assert len(caplog.records) == 1
