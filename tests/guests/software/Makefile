# SPDX-License-Identifier: Apache-2.0
# Two makes share one job server.
parts = 1.part 2.part 3.part 4.part 5.part 6.part

check: whole
	@seq 600 | cmp - whole && echo "$$(wc -l <whole) lines"

whole: 1.part 2.part 3.part rest
	@cat $(parts) >$@

rest:
	@$(MAKE) --no-print-directory 4.part 5.part 6.part

%.part:
	@seq $$(($* * 100 - 99)) $$(($* * 100)) >$@
