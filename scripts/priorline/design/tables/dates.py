"""Dates as people write them, and the numbers that they stand for in a model."""

import pandas as pd

from priorline.design.tables.reading import ColumnType, Unit

CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
WORD, DAY = r"[^\W\d]{3,10}\.?", r"\d\d?(?:st|nd|rd|th|\.)?"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?i:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
CALENDAR = (
    rf"\d{{4}}[-/.年 ](?:\d\d?|{MONTH})[-/.月 ]\d\d?日?|\d\d?[-/. ] ?\d\d?[-/. ] ?\d\d(?:\d\d)?"
    rf"|{DAY}[-/ ](?:de )?{WORD},?[-/ ](?:de )?\d\d(?:\d\d)?|{DAY}[-/ ]?{MONTH}(?:\d\d|\d{{4}})?"
    rf"|{MONTH}[-/ ]{DAY}(?:,?[-/ ]\d\d(?:\d\d)?)?|(?:{MONTH},?[-/ ]?|\d\d?/)(?:19|20)\d\d"
)
WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
LIKE_DATE = rf"(?:{WEEKDAY})?(?:{CALENDAR})(?:,?[ T:]{CLOCK}.*)?|{CLOCK}"
PARTS = rf"^(?:{WEEKDAY})?(?P<day>.+?)(?:,?[ T:](?P<clock>{CLOCK}) ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$"
# Each has all of the year, since 03/04/05 could be any of six days.
ORDERS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%Y %b %d", "%d %b %Y", "%b %d %Y"]


def readings(written: pd.Series) -> list[pd.Series]:
    """The moments that these cells name, under each order of day, month and year that makes dates of the most."""
    parts = written.str.extract(PARTS)
    day = parts["day"].str.replace(r"(?i)(\d)(?:st|nd|rd|th)", r"\1", regex=True)
    day = day.str.replace(r"([A-Za-z]{3})[A-Za-z]*", r" \1 ", regex=True)
    day = day.str.replace(r"[-/., 年月日]+", " ", regex=True).str.strip()
    dotted = parts["day"].str.contains(".", regex=False).all()  # Nobody writes month.day.year.
    found = [pd.to_datetime(day, format=o, errors="coerce") for o in ORDERS if not (dotted and o == "%m %d %Y")]
    most = max(days.count() for days in found)
    distinct = {days.to_numpy("datetime64[s]").tobytes(): days for days in found if days.count() == most}
    if parts["clock"].isna().all():
        return list(distinct.values())
    codes, clocks = pd.factorize("1970-01-01 " + parts["clock"].fillna("0:00") + " " + parts["zone"].fillna("UTC"))
    times = pd.to_datetime(clocks, format="mixed", utc=True, errors="coerce") - pd.Timestamp(0, tz="UTC")
    moments = [days + times[codes].as_unit("us").to_numpy() for days in distinct.values()]
    return [moment.dt.tz_localize("UTC") if parts["zone"].notna().any() else moment for moment in moments]


def elapsed(moments: pd.Series, like: ColumnType) -> pd.Series:
    """Days since 1970 by the local clock; or R's seconds, in which a moment with no zone has that of `like`."""
    unit: Unit = "seconds" if like.unit == "seconds" else "days"
    zone = like.zone or (str(moments.dt.tz) if moments.dt.tz else None)
    if moments.dt.tz:
        moments = moments.dt.tz_convert(zone)
    elif unit == "seconds":
        moments = moments.dt.tz_localize(zone or "UTC", ambiguous=[True] * len(moments), nonexistent="shift_forward")
    clock = moments.dt.tz_convert(None) if unit == "seconds" else moments.dt.tz_localize(None)
    numbers = (clock - pd.Timestamp(0).as_unit("s")) / pd.Timedelta(**{unit: 1}).as_unit("s")
    numbers.attrs = {"unit": unit, "zone": zone}
    return numbers


def since(epoch: str, counts: pd.Series, seconds: float) -> pd.Series:
    """The moments that lie so many steps of `seconds` after a program's epoch."""
    steps = (counts.astype(float) * (seconds * 1000)).round()
    known = steps.abs() < 2e14  # Beyond some 6,000 years lie only infinities and stand-ins for "never".
    later = steps.where(known, 0).to_numpy().astype("timedelta64[ms]")
    return pd.Series(pd.Timestamp(epoch).as_unit("ms").to_numpy() + later, counts.index).where(known)
