"""The pages for stimuli, and their videos and pictures."""
