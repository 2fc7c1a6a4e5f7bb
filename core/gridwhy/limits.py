"""The stated limits on input. docs/data.md lists them for users."""

from dataclasses import dataclass

from gridwhy.errors import LimitError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    remedy: str

    def check(self, amount: float, subject: str) -> None:
        if amount > self.most:
            raise LimitError(f"{subject}: {amount:,.0f} {self.unit}, over the limit of {self.most:,}. {self.remedy}")


MEGABYTE = 1_000_000

FILE_MB = Limit(500, "MB", "Split it into smaller files.")
UPLOAD_MB = Limit(500, "MB", "Upload it in parts, or use the command line.")
PAGE_FILE_MB = Limit(25, "MB for a page to read", "Use a part of it, or the command line.")
PAGE_ZIP_MB = Limit(100, "MB unpacked, for a page to read", "Use it on the command line.")
UNPACKED_MB = Limit(2_000, "MB unpacked", "Split it into smaller archives.")
SPREADSHEET_MB = Limit(200, "MB unpacked", "Save the sheet as CSV.")
SHEET_ROWS = Limit(1_048_575, "rows", "Export it as CSV.")
SHEET_COLUMNS = Limit(16_384, "columns", "Export it as CSV.")
MODEL_INDEX_MB = Limit(30, "MB of description", "It is not a model that gridwhy saved.")
LINE_BYTES = Limit(1_000_000, "bytes in one line", "Check that it is a text table, with a line for each row.")
FILES = Limit(200_000, "files", "Work on them in smaller batches.")
COLUMNS = Limit(5_000, "columns", "Keep only the columns that are needed.")
SAMPLES = Limit(60_000_000, "values (samples × channels)", "Export a shorter stretch, or fewer channels.")
EVENT_REPORT_VALUES = Limit(5_000_000, "values", "Fetch the event as COMTRADE.")
RULES = Limit(100_000, "rules", "Use fewer attributes or fewer reference values.")
TRAINED_RULES = Limit(2_500, "rules to train", "Use fewer attributes or fewer reference values.")
GENERATIONS = Limit(10_000, "generations", "Ask for fewer.")
TEXT = Limit(2_000, "characters", "Shorten it.")
NAME = Limit(64, "characters", "Shorten it.")
ATTRIBUTES = Limit(10, "attributes", "Keep the columns that matter most.")
RULE_BASES = Limit(300, "rule bases", "Remove some.")
FUSED_RULES = Limit(6_000, "rules to train together", "Remove some rule bases or reference values.")
CLASSIFIERS = Limit(20, "classifiers", "Keep the best, and those that differ most.")
REFERENCES = Limit(50, "reference values for each input", "Ask for fewer.")
CATEGORIES = Limit(50, "categories", "Merge the rare ones, or leave the column out.")
GRADES = Limit(50, "grades", "Merge some of them.")
ORDERED_GRADES = Limit(10, "ordered grades to train", "Merge some of them.")
SEARCH_HISTORY = Limit(10_000_000, "values of history (parameters × generations)", "Use fewer generations or rules.")
LABEL = Limit(80, "characters in a class name", "Shorten it.")
LINE_CLASSES = Limit(30, "classes", "Merge some, or check that the label column holds class names.")
TRAINING_RECORDS = Limit(50_000, "labelled records", "Train on a sample of them.")
DBN_WEIGHTS = Limit(20_000_000, "weights", "Use fewer or narrower layers.")
SEEDS = Limit(100, "seeds", "Ask for fewer.")
EXPORTED_ROWS = Limit(500_000, "rows", "Narrow the search, by date for example.")
