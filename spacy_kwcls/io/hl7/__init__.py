"""Laboratory reports as HL7 version 2 messages: their syntax, their meaning, and their versions."""
