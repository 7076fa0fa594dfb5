-- Limits that several modules check before any work is done.
return {
  ATOMS = 32768, -- in a dictionary, as DT_MAX_ATOMS
}
