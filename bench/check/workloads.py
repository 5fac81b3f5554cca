"""Seeded schemas and documents: four usual shapes, then awkward ones."""

import json
import random

WORDS = (
    "refund invoice login page crashes after update charged twice for the annual plan cannot export report "
    "password reset email never arrives please add dark mode slow dashboard mobile app order shipped late"
).split()
CJK = "客户反馈订单延迟无法登录退款申请发票错误系统更新之后页面崩溃ありがとうございます배송이늦어요"


def text(least=1, most=200, **more):
    return {"type": "string", "minLength": least, "maxLength": most, **more}


def choice(*members):
    return {"type": "string", "enum": list(members)}


def integer(least, most):
    return {"type": "integer", "minimum": least, "maximum": most}


def listing(items, **more):
    return {"type": "array", "items": items, **more}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def pattern(source):
    return {"type": "string", "pattern": source}


STRING, BOOLEAN, AMOUNT = {"type": "string"}, {"type": "boolean"}, {"type": "number", "minimum": 0}
CATEGORIES, PRIORITIES = ("billing", "bug", "feature_request", "other"), ("low", "medium", "high")
TICKET = record(
    category=choice(*CATEGORIES), priority=choice(*PRIORITIES), summary=text(), tags=listing(text(1, 30), maxItems=5)
)
ADDRESS = record(street=text(), city=text(), postcode=pattern("^[0-9]{5}(-[0-9]{4})?$"), country=pattern("^[A-Z]{2}$"))
LINE = record(sku=pattern("^[A-Z]{3}-[0-9]{4}$"), description=text(), quantity=integer(1, 1000), unit_price=AMOUNT)
INVOICE = record(
    invoice_id=pattern("^INV-[0-9]{6}$"),
    issued=pattern("^[0-9]{4}-[0-9]{2}-[0-9]{2}$"),
    vendor=record(name=text(), email=pattern("^[^@ ]+@[^@ ]+\\.[a-z]+$"), address=ADDRESS),
    currency=pattern("^[A-Z]{3}$"),
    lines=listing(LINE, minItems=1),
    total_cents=integer(0, 10**9),
    paid=BOOLEAN,
)
TOOL_NAMES = [f"{verb}_{noun}" for verb in ("create", "search", "delete") for noun in ("ticket", "user", "file", "order")]
TOOLS = {
    "oneOf": [
        record(tool={"const": name}, arguments=record(query=text(), limit=integer(1, 100), dry_run=BOOLEAN))
        for name in TOOL_NAMES
    ]
}
ROW = record(id=integer(0, 10**7), name=text(1, 80), score=AMOUNT, active=BOOLEAN, status=choice("new", "open", "closed"))
NOTE = record(title=text(), body=text(1, 20000))
CODES = [f"{word}_{number}" for word in WORDS for number in range(60)]
TREE = {
    "$ref": "#/$defs/node",
    "$defs": {
        "node": record(name={"$ref": "#/$defs/name"}, size={"$ref": "#/$defs/size"}, children=listing({"$ref": "#/$defs/node"})),
        "name": text(1, 80),
        "size": integer(0, 10**6),
    },
}


class Documents(random.Random):
    def words(self, count):
        return " ".join(self.choices(WORDS, k=count))

    def capitals(self, count):
        return "".join(self.choices("ABCDEFGHKLMNPRSTUVW", k=count))

    def ticket(self):
        tags = self.sample(WORDS, self.randint(2, 5))
        summary = self.words(self.randint(12, 20))
        return dict(category=self.choice(CATEGORIES), priority=self.choice(PRIORITIES), summary=summary, tags=tags)

    def line(self):
        sku, price = f"{self.capitals(3)}-{self.randint(1000, 9999)}", self.randint(50, 99999) / 100
        return dict(sku=sku, description=self.words(self.randint(3, 7)), quantity=self.randint(1, 40), unit_price=price)

    def invoice(self):
        postcode = str(self.randint(10000, 99999))
        address = dict(street=self.words(3), city=self.words(1), postcode=postcode, country=self.capitals(2))
        return dict(
            invoice_id=f"INV-{self.randint(100000, 999999)}",
            issued=f"2026-{self.randint(1, 12):02}-{self.randint(1, 28):02}",
            vendor=dict(name=self.words(3), email=f"{self.words(1)}@example.com", address=address),
            currency=self.capitals(3),
            lines=[self.line() for _ in range(self.randint(6, 9))],
            total_cents=self.randint(100, 10**7),
            paid=self.random() < 0.5,
        )

    def tool_call(self):
        arguments = dict(query=self.words(self.randint(4, 8)), limit=self.randint(1, 100), dry_run=self.random() < 0.5)
        return dict(tool=self.choice(TOOL_NAMES), arguments=arguments)

    def row(self):
        return dict(
            id=self.randrange(10**7),
            name=self.words(self.randint(3, 7)),
            score=self.randrange(10000) / 100,
            active=self.random() < 0.5,
            status=self.choice(("new", "open", "closed")),
        )

    def shuffled(self, value):
        if isinstance(value, dict):
            return {key: self.shuffled(value[key]) for key in self.sample(list(value), len(value))}
        return [self.shuffled(item) for item in value] if isinstance(value, list) else value

    def note(self, piece, count):
        return dict(title=self.words(5), body="".join(piece() for _ in range(count)))

    def code_line(self):
        return f'\t{self.words(2)} = "{self.words(2)}\\{self.words(1)}"\n'

    def with_extras(self):
        extras = {f"{word}_info": self.choice((self.words(4), 7, [1, 2], {"a": None})) for word in self.sample(WORDS, 12)}
        return {**self.ticket(), **extras}

    def tree(self, levels):
        children = [self.tree(levels - 1) for _ in range(self.randint(2, 4))] if levels else []
        return dict(name=self.words(2), size=self.randrange(10**6), children=children)

    def spoilt_invoice(self):
        invoice = self.invoice()
        self.choice(invoice["lines"])["quantity"] = "several"
        return invoice


def all_workloads():
    """Yields dicts of name, schema, texts and whether the texts are valid."""
    make = Documents(2027)

    def workload(name, schema, document, count=64, valid=True, indent=None, ascii=False):
        separators = None if indent else (",", ":")
        texts = [json.dumps(document(), ensure_ascii=ascii, indent=indent, separators=separators) for _ in range(count)]
        return dict(name=name, schema=schema, schema_text=json.dumps(schema), texts=texts, valid=valid)

    yield workload("ticket", TICKET, make.ticket)
    yield workload("invoice, patterns", INVOICE, make.invoice)
    yield workload("one of 12 tools", TOOLS, make.tool_call)
    yield workload("1,000 rows", listing(ROW), lambda: [make.row() for _ in range(1000)], count=8)
    yield workload("pretty-printed", INVOICE, make.invoice, indent=2)
    yield workload("keys out of order", INVOICE, lambda: make.shuffled(make.invoice()))
    yield workload("tag not first", TOOLS, lambda: dict(reversed(make.tool_call().items())))
    yield workload("long strings", NOTE, lambda: make.note(lambda: make.words(1) + " ", 1500))
    yield workload("escapes", NOTE, lambda: make.note(make.code_line, 50))
    yield workload("CJK text", NOTE, lambda: make.note(lambda: make.choice(CJK), 700))
    yield workload("open objects", {**TICKET, "additionalProperties": True}, make.with_extras)
    yield workload("heavy $ref", TREE, lambda: make.tree(4), count=16)
    yield workload("large enum", listing(choice(*CODES)), lambda: make.choices(CODES, k=50))
    yield workload("invalid", INVOICE, make.spoilt_invoice, valid=False)
    yield workload("CJK as escapes", NOTE, lambda: make.note(lambda: make.choice(CJK), 700), ascii=True)
    yield workload("long fractions", listing({**AMOUNT, "maximum": 1}), lambda: [make.random() for _ in range(300)])
    numbers = make.sample(range(100, 5000), 500)
    yield workload("enum of numbers", listing({"enum": numbers}), lambda: make.choices(numbers, k=100))


def large_schema(size):
    """A schema of about `size` bytes, with many definitions that refer to one another."""
    count = size // 520
    definitions = {f"part{index}": record(**TICKET["properties"], next={"$ref": f"#/$defs/part{(index * 7 + 1) % count}"}, id=integer(0, index)) for index in range(count)}
    return {"type": "object", "properties": {name: {"$ref": f"#/$defs/{name}"} for name in definitions}, "$defs": definitions}
