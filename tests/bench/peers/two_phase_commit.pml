/* SPDX-License-Identifier: Apache-2.0 */
/* Two-phase commit for SPIN, with the built-in's bit sets and one indivisible step for each action. */
#define EVERYONE ((1 << MANAGERS) - 1)
#define BIT(m) (1 << m)
#define WORKING(m) (!((committed | aborted | said) & BIT(m)))
#define CONSISTENT assert(!committed || !aborted)

#define MANAGER(m) \
    :: d_step { decision == 0 && (said & BIT(m)) -> heard = heard | BIT(m) } \
    :: d_step { WORKING(m) -> said = said | BIT(m) } \
    :: d_step { WORKING(m) -> aborted = aborted | BIT(m); CONSISTENT } \
    :: d_step { decision == 1 -> committed = committed | BIT(m); CONSISTENT } \
    :: d_step { decision == 2 -> aborted = aborted | BIT(m); CONSISTENT }
#define MANAGERS 9

short committed, aborted, said, heard;
byte decision;

active proctype system() {
    do
    :: d_step { decision == 0 && heard == EVERYONE -> decision = 1 }
    :: d_step { decision == 0 -> decision = 2 }
    MANAGER(0) MANAGER(1) MANAGER(2) MANAGER(3) MANAGER(4) MANAGER(5) MANAGER(6) MANAGER(7) MANAGER(8)
    od
}
