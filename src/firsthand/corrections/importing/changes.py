"""What an import did, in words."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ImportedChanges:
    """One line for each thing that an import did, or did not do.

    `conflicts` are edits in a file that were left out, since the memory has a later correction of the same thing.
    """

    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        """How many changes were made."""
        return sum(map(len, (self.added, self.changed, self.deleted, self.renamed, self.checked)))
