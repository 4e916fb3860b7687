BEGIN TRANSACTION;
CREATE TABLE reco_erasures (
	user_digest TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (user_digest)
);
INSERT INTO "reco_erasures" VALUES('283bb9deef02e6843abfb538efa1eca70801bd8a701c3f98191e123496339247',2);
CREATE TABLE reco_events (
	id INTEGER NOT NULL, 
	event_id TEXT, 
	user_id TEXT NOT NULL, 
	item_id TEXT NOT NULL, 
	event TEXT, 
	rating DOUBLE, 
	quantity DOUBLE, 
	revenue DOUBLE, 
	time BIGINT NOT NULL, 
	received BIGINT NOT NULL, 
	request_id TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (event_id)
);
INSERT INTO "reco_events" VALUES(1,'e1','u0','western5','purchase',NULL,2.0,9.5,1799079882048800,1799079882048800,'066440ed4aaa3bbd5181f106ea43d2b5');
CREATE TABLE reco_experiments (
	id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	running TEXT, 
	started BIGINT NOT NULL, 
	stopped BIGINT, 
	"plan" TEXT NOT NULL, 
	outcome TEXT, 
	PRIMARY KEY (id), 
	UNIQUE (running)
);
INSERT INTO "reco_experiments" VALUES('test','reco','reco',1799079882086753,NULL,'{"metric":"clicks","placement":null,"days":14.0,"window_hours":24.0,"interleave":false,"worth_finding":0.05,"users":10000,"id":"test","versions":["1","2"],"recipes":[],"shares":[1.0,1.0],"started":"2027-01-04T16:24:42.086753Z","like_from":4.0,"automatic":false}',NULL);
CREATE TABLE reco_item_changes (
	item_id TEXT NOT NULL, 
	attribute TEXT NOT NULL, 
	value TEXT NOT NULL, 
	was TEXT NOT NULL, 
	time BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (item_id, attribute)
);
INSERT INTO "reco_item_changes" VALUES('horror1','price','5.0','2.0',1799079882064397,1);
CREATE TABLE reco_lists (
	request_id TEXT NOT NULL, 
	time BIGINT NOT NULL, 
	user_id TEXT, 
	model TEXT NOT NULL, 
	version TEXT NOT NULL, 
	placement TEXT NOT NULL, 
	experiment TEXT, 
	first_position INTEGER NOT NULL, 
	length INTEGER NOT NULL, 
	fallbacks INTEGER NOT NULL, 
	items TEXT NOT NULL, 
	sources TEXT NOT NULL, 
	propensities TEXT NOT NULL, 
	teams TEXT, 
	request TEXT NOT NULL, 
	PRIMARY KEY (request_id)
);
INSERT INTO "reco_lists" VALUES('066440ed4aaa3bbd5181f106ea43d2b5',1799079882042172,'u0','reco','1','default',NULL,1,2,0,'["western5", "western11"]','["model", "model"]','[1.0, 1.0]',NULL,'{"k":2}');
CREATE TABLE reco_revision (
	number BIGINT NOT NULL
);
INSERT INTO "reco_revision" VALUES(3);
CREATE TABLE reco_schema (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT reco_schema_pkc PRIMARY KEY (version_num)
);
INSERT INTO "reco_schema" VALUES('1');
CREATE INDEX reco_events_by_user ON reco_events (user_id, received);
CREATE INDEX reco_events_by_arrival ON reco_events (received);
CREATE INDEX reco_lists_by_time ON reco_lists (time);
CREATE INDEX ix_reco_item_changes_revision ON reco_item_changes (revision);
CREATE INDEX ix_reco_erasures_revision ON reco_erasures (revision);
COMMIT;
