"""What a command or a call may be told about records that don't describe themselves: each option's type and help."""

LAYOUT_OPTIONS: dict[str, tuple[type, str]] = {
    "channels": (str, "A name for each column, such as Ia,Ib,Ic,In,Va,Vb,Vc; - leaves one out."),
    "rate": (float, "Samples a second."),
    "frequency": (float, "The system frequency, in Hz."),
    "header_row": (int, "The line that names a table's columns, from 1; 0 if none does."),
    "separator": (str, "A table's separator: comma, semicolon, tab, bar or space."),
    "time_column": (str, "The time column's heading, or its number from 1; - if there is none."),
    "time_unit": (str, "The time column's unit: s, ms, us, ns, min or h."),
    "encoding": (str, "The encoding of the records' text, such as windows-1251."),
}
