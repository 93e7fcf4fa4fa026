import createClient from "openapi-fetch";
import type { components, paths } from "./api.js";

declare const process: { argv: string[] };
const [baseUrl, token] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });

const bets: components["schemas"]["PlaceBet"][] = [
  { game: "respin-wheel", bets: { "1": 10, "5": 20 } },
  { game: "keno", stake: 10, selection: { risk: "low", numbers: [1, 2, 3] } },
];
for (const body of bets) {
  const header = { "Idempotency-Key": body.game, Prefer: "wait=10" };
  const { data: round } = await client.POST("/api/v1/rounds", { body, params: { header } });
  const { data: practice } = await client.POST("/api/v1/practice", { body });
  const { data: game } = await client.GET("/api/v1/games/{slug}", { params: { path: { slug: body.game } } });
  console.log(round?.game, round?.status, round?.stake, practice?.practice, game?.rules.slug === body.game);
}
