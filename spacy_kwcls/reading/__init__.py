"""What a report says: its sections, clauses, mentions, and whether each is asserted."""
