"""What search reads: the keyword index, the vectors and the query log."""
