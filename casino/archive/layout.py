"""The columns of the archive's Parquet files, and how a file is encoded. Stored files must always stay readable."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from casino.archive import conditions
from casino.archive.conditions import INDEXED_COLUMNS
from casino.archive.models import Kind

LABEL = b"evenhand-archive/1"  # the key, in a file's metadata, of the file's kind and lowest id
ROWS_IN_A_GROUP = {Kind.ROUNDS: 1000, Kind.TRANSFERS: 2000, Kind.BUNDLES: 16}
COMPRESSION_LEVEL = 6

_TEXT, _NUMBER, _TIME = pa.string(), pa.int64(), pa.timestamp("us", "UTC")

EVENT = pa.struct({"type": _TEXT, "version": _NUMBER, "data": _TEXT, "actor": _TEXT, "at": _TIME})
SCHEMAS = {
    Kind.ROUNDS: pa.schema(
        {
            **dict.fromkeys(["id", "player_id", "brand", "game", "currency"], _TEXT),
            **dict.fromkeys(["rules_version", "stake", "payout"], _NUMBER),
            **dict.fromkeys(["created_at", "settled_at"], _TIME),
            "server_seed_hash": _TEXT,
            **dict.fromkeys(["seed_id", "nonce", "table_spin", "table_seq"], _NUMBER),
            **dict.fromkeys(["free_rounds", "finisher", "finished_by"], _TEXT),
            **dict.fromkeys(["external", "is_closing", "is_in_staff_log"], pa.bool_()),
            "bundle": _NUMBER,
            "events": pa.list_(EVENT),
        }
    ),
    Kind.TRANSFERS: pa.schema(
        {
            **dict.fromkeys(["id", "wallet_id", "player_id", "brand", "currency", "kind", "house"], _TEXT),
            **dict.fromkeys(["seq", "amount", "balance", "staked", "won", "minutes"], _NUMBER),
            "created_at": _TIME,
            **dict.fromkeys(["round", "reason"], _TEXT),
            **dict.fromkeys(["number", "days_ahead"], _NUMBER),
            **dict.fromkeys(["into_wallet", "is_closing"], pa.bool_()),
            "bundle": _NUMBER,
        }
    ),
    Kind.BUNDLES: pa.schema(
        {"id": _NUMBER, "rounds": pa.list_(_TEXT), "transfers": pa.list_(_TEXT), "leaves": pa.binary()}
    ),
}


def label_of(kind: str, lowest: object) -> bytes:
    return f"{kind} {lowest}".encode()


def sort_column(kind: str) -> str:
    """Return the column by which a file is sorted, so that one player's rows are together."""
    return (*INDEXED_COLUMNS[kind], "id")[0]


def mentions_in(kind: str, table: Any) -> list[int]:
    """Return a file's entry in the index of files."""
    hashes = [conditions.mentions_of(name, table[name].unique().to_pylist()) for name in INDEXED_COLUMNS[kind]]
    if pair := conditions.INDEXED_PAIRS.get(kind):
        joined = pc.binary_join_element_wise(*(table[name] for name in pair), " ")
        hashes.append(conditions.mentions_of("pair", joined.unique().to_pylist()))
    return sorted(set().union(*hashes))


def encode(kind: Kind, table: Any, lowest: object) -> bytes:
    """Return a table as a Parquet file. The same rows always give the same bytes."""
    output, order = pa.BufferOutputStream(), dict.fromkeys([sort_column(kind), "id"], "ascending")
    with pq.ParquetWriter(
        output,
        SCHEMAS[kind],
        compression="zstd",
        compression_level=COMPRESSION_LEVEL,
        use_dictionary=False,  # Zstandard finds the same repeats, and a dictionary of unique ids would be wasted.
        write_statistics=[*order, "created_at"],
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        writer.add_key_value_metadata({LABEL: label_of(kind, lowest)})
        writer.write_table(table.sort_by(list(order.items())), row_group_size=ROWS_IN_A_GROUP[kind])
    return bytes(output.getvalue())
