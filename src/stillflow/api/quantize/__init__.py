"""`contrib.quantize`: rewrites a finished graph so that it trains and runs as its quantised form would."""
