"""Tables as the docs print them."""


def markdown(table, digits=3):
    def cell(value):
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in rows)
