// SPDX-License-Identifier: Apache-2.0

// A client sends orders in batches, and again if the reply is lost. The shop skips a repeat of its
// latest order, which is enough only for a batch of one. With the argument "fixed" it skips all
// earlier ones.

using Hairspring;

const int Orders = 6;
bool isFixed = args is ["fixed"];
int latest = 0, shipped = 0;

for (int first = 1; first <= Orders;)
{
    int last = first + Hs.Choose(3);
    Receive(first, last);
    if (Hs.Buggify("reply lost"))
    {
        Receive(first, last);
    }
    first = last + 1;
}

void Receive(int first, int last)
{
    for (int order = first; order <= last; order++)
    {
        bool isRepeat = isFixed ? order <= latest : order == latest;
        Hs.Sometimes(isRepeat, "repeat", "a repeated order is skipped");
        if (isRepeat)
        {
            continue;
        }
        latest = order;
        shipped++;
        Hs.Always(shipped == order, "once", "each order is shipped once", [order, shipped]);
    }
}
