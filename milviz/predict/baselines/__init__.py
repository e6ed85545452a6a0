"""The classic rivals: bag statistics, Citation-kNN, miGraph and MILES."""
