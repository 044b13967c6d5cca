"""Everything particular to one CLI family, one backend each."""
