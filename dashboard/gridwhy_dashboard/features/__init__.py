"""Each feature's figures, sentences and panels, which the pages compose."""
