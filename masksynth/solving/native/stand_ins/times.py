"""`datetime`'s spans, moments and times of day. Each is held as a float, in microseconds."""

import datetime
from typing import Any

from masksynth.solving.native.stand_ins.registry import attribute, method, stands_for

SECOND = 1e6
MINUTE, HOUR, DAY = 60 * SECOND, 3600 * SECOND, 86400 * SECOND
# These are worked out in Python, so their arguments must be constants.
MAKERS = (
    *(datetime.datetime, datetime.datetime.strptime, datetime.datetime.fromisoformat),
    *(datetime.time, datetime.time.fromisoformat),
)


@stands_for(datetime.timedelta)
def timedelta(days: Any = 0, seconds: Any = 0, *, minutes: Any = 0, hours: Any = 0) -> Any:
    return float(round(days * DAY + hours * HOUR + minutes * MINUTE + seconds * SECOND))


method("total_seconds")(lambda span: span / SECOND)
method("time")(lambda moment: moment % DAY)
attribute("days")(lambda span: int(span // DAY))
attribute("seconds")(lambda span: int(span % DAY // SECOND))
attribute("hour")(lambda moment: int(moment % DAY // HOUR))
attribute("minute")(lambda moment: int(moment % HOUR // MINUTE))
