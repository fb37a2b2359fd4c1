"""The worklist of what was not accepted: its store, its service and pages, and its export."""
