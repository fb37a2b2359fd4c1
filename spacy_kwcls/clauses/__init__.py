"""Radiology reports to clauses, their terms, and the SVM that scores them."""
