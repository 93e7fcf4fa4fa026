"""Work on many players at once, from a spreadsheet: importing them, and granting them a campaign's free rounds.

`player_files` reads and checks a file. `player_import` and `campaign_grants` apply its rows, a batch at a time, and can
safely be given the same rows again. The commands call those directly, and the admin goes through `approvals`.
"""
