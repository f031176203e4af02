# pie_score.py
from contextlib import asynccontextmanager

from pie_contracts import Arguments, Risk
from pie_sdk import Call, Context, Worker, tool, tools_of


class Points(Arguments):
    points: int


class Score:
    @asynccontextmanager
    async def lifespan(self, context: Context):
        self.journal = context.open_journal()
        self.total = sum(record.effect for record in self.journal.records())
        yield

    @tool(risk=Risk.MEDIUM, journaled=True)
    async def score_add(self, args: Points, call: Call):
        """Add to the score."""
        result = {"total": self.total + args.points}
        self.journal.commit(call, effect=args.points, result=result)
        self.total += args.points
        return result


score = Score()
worker = Worker("score", tools_of(score), lifespan=score.lifespan)
