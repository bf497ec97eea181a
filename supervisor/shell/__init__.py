"""The short commands, such as `browserfleet click e5`: one for each tool."""
