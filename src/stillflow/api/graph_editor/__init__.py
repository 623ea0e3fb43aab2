"""`contrib.graph_editor`: selecting, rerouting and copying parts of a finished graph."""
