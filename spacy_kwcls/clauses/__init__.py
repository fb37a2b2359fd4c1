"""The support vector machine (SVM) that scores the clauses of a radiology report."""
