"""The items in a foreign currency, found without reading the lira ones."""

from sqlalchemy import literal_column, select

from tahsil.db.scope import mine
from tahsil.ledger.tables import items

foreign_items = items.alias("foreign_items")
# A literal, since a partial index does not serve a bound value.
FOREIGN_ITEM_IDS = select(foreign_items.c.id).where(
    mine(foreign_items), foreign_items.c.currency != literal_column("'TRY'")
)
