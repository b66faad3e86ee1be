"""From raw signals to cleaned ones, with their beats, responses, breaths and faults."""
