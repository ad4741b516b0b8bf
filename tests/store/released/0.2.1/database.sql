BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE audit_lines (
	id TEXT NOT NULL, 
	line TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE conversations (
	place TEXT NOT NULL, 
	session TEXT NOT NULL, 
	PRIMARY KEY (place), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE
);
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon1','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon2','projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon5','projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c');
INSERT INTO "conversations" VALUES('spaces/Team/threads/Addon6','projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb');
CREATE TABLE grants (
	person TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	files BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, email TEXT, used_at DOUBLE, barred_at DOUBLE, 
	PRIMARY KEY (person)
);
CREATE TABLE jobs (
	"key" TEXT NOT NULL, 
	due_at DOUBLE, 
	lease_number INTEGER NOT NULL, 
	lease_until DOUBLE NOT NULL, attempts INTEGER DEFAULT '0' NOT NULL, failing_since DOUBLE DEFAULT '0' NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('a127ff43929b',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('3f0f979e2439',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf',NULL,4,0.0,0,0.0);
INSERT INTO "jobs" VALUES('5fad75a343d3',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('5385502c53a3',NULL,6,0.0,0,0.0);
INSERT INTO "jobs" VALUES('36e2dd14b756',1800087012.1,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('c9d18e8899db',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('812a30e26afc',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('79e6c7cd6999',1.80000072724119925503e+09,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('04110a50b8fc',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('495fca8736aa',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb',NULL,2,0.0,0,0.0);
INSERT INTO "jobs" VALUES('471a5f9b3d86',1.80008702969999980925e+09,2,0.0,0,0.0);
CREATE TABLE notices (
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	space TEXT NOT NULL, 
	live BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "notices" VALUES('a127ff43929b','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',0,1.80000000019999980933e+09,'{"id":"a127ff43929b","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"a7197254ea87","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000000.1999998,"content":null,"quote":"","state":"closed","outcome":"Approved by Pat Example.","reply":"","look_at":null,"delivery":"over","shown":"564db985070dd14d","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('3f0f979e2439','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',1,1.80000000279999971394e+09,'{"id":"3f0f979e2439","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"019f57bac5a8","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000002.7999997,"content":{"calls":[{"call":"call_0","tool":"update_agent","resource":"projects/demo/locations/us/apps/support/agents/refunds","fields":["instruction"],"failed":false}],"approved":"update_agent","since":1800000000.6,"until":1800000007.6999993,"ended_at":1800000005.6999993,"search":"over","found":[{"app":"projects/demo/locations/us/apps/support","entry":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","path":"agents/refunds","headline":"Updated the agent Refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","fields":["instruction"],"whose":"ours","no_undo":""}],"undos":1,"undone":[],"patched":[],"kind":"changes"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"343b44934a8ffe7c","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('5fad75a343d3','projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf','spaces/Team',0,1.80000030619999980925e+09,'{"id":"5fad75a343d3","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf","turn":"4d7e10620ee6","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000306.1999998,"content":null,"quote":"","state":"closed","outcome":"Approved by Pat Example.","reply":"","look_at":null,"delivery":"over","shown":"bb09d1189124a0bb","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('5385502c53a3','projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf','spaces/Team',1,1.80000030879999971386e+09,'{"id":"5385502c53a3","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf","turn":"7160905557af","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon2","place":"spaces/Team/threads/Addon2","anchor":"spaces/Team/messages/Addon2.Addon2","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000308.7999997,"content":{"calls":[{"call":"call_0","tool":"update_tool","resource":"projects/demo/locations/us/apps/support/tools/lookup","fields":["timeout"],"failed":false}],"approved":"update_tool","since":1800000306.6,"until":1800000313.6999993,"ended_at":1800000311.6999993,"search":"over","found":[{"app":"projects/demo/locations/us/apps/support","entry":"d4735e3a-265e-16ee-e03f-59718b9b5d03","path":"tools/lookup","headline":"Updated the tool lookup","author":"bridge@sandbox-project.iam.gserviceaccount.com","fields":["timeout"],"whose":"ours","no_undo":""}],"undos":0,"undone":[],"patched":[],"kind":"changes"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"46171be19aa3540e","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('36e2dd14b756','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team',1,1800000612.1,'{"id":"36e2dd14b756","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4","turn":"019f57bac5a8","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon1","place":"spaces/Team/threads/Addon1","anchor":"spaces/Team/messages/Addon1.Addon1","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000612.1,"content":{"report":"3f0f979e2439","targets":[{"app":"projects/demo/locations/us/apps/support","entry":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","path":"agents/refunds","headline":"Updated the agent Refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","fields":["instruction"],"whose":"ours","no_undo":""}],"left_alone":[],"barred":["pat@example.com"],"reviewers":[],"decider":"","decider_id":"","decider_name":"","done":[],"unsettled":null,"unchecked":null,"setbacks":0,"kind":"undo"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800087012.1,"delivery":"posted","shown":"01c1dd73845e5ab3","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('c9d18e8899db','spaces/Team/threads/Addon3','spaces/Team',1,1800000612.6,'{"id":"c9d18e8899db","session":"spaces/Team/threads/Addon3","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon3","place":"spaces/Team/threads/Addon3","anchor":"spaces/Team/messages/Addon3.Addon3","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000612.6,"content":{"app":"projects/demo/locations/us/apps/support","test":"87f1f4283ad9a1878192151e","run":"87f1f4283ad9a1878192151e","lines":[{"text":"Hello","by":"alex@example.com","name":"Alex Example","reply":"You said: Hello","route":[],"seconds":1.2,"remark":""}],"earlier":[],"earlier_run":"","cleared":true,"in_flight":false,"over":false,"kind":"trial"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"due","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('79e6c7cd6999','watches of spaces/Team','spaces/Team',1,1.80000061379999971387e+09,'{"id":"79e6c7cd6999","session":"watches of spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000613.7999997,"content":{"app":"projects/demo/locations/us/apps/support","owner":"","began":1800000613.6,"personal":false,"external":false,"checked":1800000480.0,"changes":["6b86b273-ff34-fce1-9d6b-804eff5a3f57","d4735e3a-265e-16ee-e03f-59718b9b5d03"],"runs":[],"digests":1,"refused":false,"kind":"watch"},"quote":"","state":"open","outcome":"","reply":"","look_at":1800000727.2411993,"delivery":"due","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('45eae9a2b4d6','','45eae9a2b4d6',1,1.80000061379999971387e+09,'{"id":"45eae9a2b4d6","session":"","turn":"","origin":{"space":"45eae9a2b4d6","thread":"","place":"","anchor":"","asker":"","asker_name":"","asker_email":""},"created_at":1800000613.7999997,"content":{"at":1800000613.6,"since":1799914213.6,"changes":[{"id":"6b86b273-ff34-fce1-9d6b-804eff5a3f57","time":1800000002.75,"path":"agents/refunds","author":"bridge@sandbox-project.iam.gserviceaccount.com","what":"Updated the agent Refunds: instruction"},{"id":"d4735e3a-265e-16ee-e03f-59718b9b5d03","time":1800000308.75,"path":"tools/lookup","author":"bridge@sandbox-project.iam.gserviceaccount.com","what":"Updated the tool lookup: timeout"}],"runs":[],"cut_short":false,"kind":"sighting"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"waiting","shown":"","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('04110a50b8fc','watches of spaces/Team','spaces/Team',1,1.80000061379999971387e+09,'{"id":"04110a50b8fc","session":"watches of spaces/Team","turn":"","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon4","place":"spaces/Team/threads/Addon4","anchor":"spaces/Team/messages/Addon4.Addon4","asker":"users/5267828","asker_name":"Pat Example","asker_email":"pat@example.com"},"created_at":1800000613.7999997,"content":{"app":"projects/demo/locations/us/apps/support","paragraphs":[],"first":true,"kind":"digest"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"5ce167af361bee10","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('495fca8736aa','projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c','spaces/Team',1,1.80000061659999942773e+09,'{"id":"495fca8736aa","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c","turn":"6ce17f42f3b7","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon5","place":"spaces/Team/threads/Addon5","anchor":"spaces/Team/messages/Addon5.Addon5","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000616.5999994,"content":{"choices":[{"label":"Run the tests","message":"Run the tests","is_draft":false},{"label":"Show the tools","message":"Show the tools","is_draft":false}],"kind":"suggestions"},"quote":"","state":"open","outcome":"","reply":"","look_at":null,"delivery":"posted","shown":"2d2f9e67f1a11e1e","unsure_until":0.0,"on":"spaces/Team/messages/Addon5.App18","mirrors":[],"mirror_of":"","shown_in":""}');
INSERT INTO "notices" VALUES('471a5f9b3d86','projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb','spaces/Team',1,1.80000062969999980932e+09,'{"id":"471a5f9b3d86","session":"projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb","turn":"9405ef541525","origin":{"space":"spaces/Team","thread":"spaces/Team/threads/Addon6","place":"spaces/Team/threads/Addon6","anchor":"spaces/Team/messages/Addon6.Addon6","asker":"users/1097622904","asker_name":"Alex Example","asker_email":"alex@example.com"},"created_at":1800000629.6999998,"content":{"request":{"confirmation_id":"step-idx-12","tool":"update_app","context":"Adds a variable.","positive_label":"","negative_label":"","expire_time":null,"targets":[]},"action":"Updating the app","kind":"approval","barred":["alex@example.com"],"reviewers":[],"spelt_out":false},"quote":"Add a variable.","state":"open","outcome":"","reply":"","look_at":1800087029.6999998,"delivery":"posted","shown":"ae329f44f7f1cd57","unsure_until":0.0,"on":"","mirrors":[],"mirror_of":"","shown_in":""}');
CREATE TABLE people (
	person TEXT NOT NULL, 
	email TEXT NOT NULL, 
	name TEXT NOT NULL, 
	direct TEXT, 
	seen_at DOUBLE NOT NULL, 
	PRIMARY KEY (person)
);
INSERT INTO "people" VALUES('users/1097622904','alex@example.com','Alex Example',NULL,1800000629.6);
INSERT INTO "people" VALUES('users/5267828','pat@example.com','Pat Example',NULL,1800000613.6);
CREATE TABLE receipts (
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
INSERT INTO "receipts" VALUES('807391a008020f8249ccf7d3a0ac4637',1800000000.1);
INSERT INTO "receipts" VALUES('3a339fb0d2c5ec6def247a64265c7ec0',1800000306.1);
INSERT INTO "receipts" VALUES('3df6ba0425f963c5b05c99d8abdec1ae',1800000612.1);
INSERT INTO "receipts" VALUES('f532531903ffebfaa2a9938252a772b2',1800000612.6);
INSERT INTO "receipts" VALUES('90e50a65d0a4636879632b35b3462c45',1800000613.6);
INSERT INTO "receipts" VALUES('1ccd09f81320b18b70f82aac7ec88576',1800000614.6);
INSERT INTO "receipts" VALUES('0c6445e6f88b199251f325153db7e0f5',1800000629.6);
CREATE TABLE sessions (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	starter TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	title TEXT NOT NULL, 
	names_thread BOOLEAN NOT NULL, 
	baseline TEXT, 
	quiet_at DOUBLE, 
	suggested TEXT NOT NULL, 
	used BOOLEAN NOT NULL, 
	answered BOOLEAN NOT NULL, 
	removed BOOLEAN NOT NULL, 
	hold_until DOUBLE NOT NULL, 
	active_at DOUBLE NOT NULL, voices TEXT DEFAULT '' NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','spaces/Team','users/1097622904','','',0,'{"count":2,"time":1800000000.15}',1.80000000569999933242e+09,'',1,1,0,0.0,1800000002.6,'');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf','spaces/Team','users/1097622904','','',0,'{"count":2,"time":1800000306.15}',1.80000031169999933243e+09,'',1,1,0,0.0,1800000308.6,'');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000061659999942773e+09,'b482d9d3ebc2',1,1,0,0.0,1800000614.6,'<alex@example.com>');
INSERT INTO "sessions" VALUES('projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb','spaces/Team','users/1097622904','','',0,'{"count":0,"time":0.0}',1.80000063079999971394e+09,'',1,1,0,0.0,1800000629.6,'<alex@example.com>');
CREATE TABLE sign_ins (
	digest TEXT NOT NULL, 
	sealed TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE slots (
	scope TEXT NOT NULL, 
	free_at DOUBLE NOT NULL, 
	holder TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	PRIMARY KEY (scope)
);
INSERT INTO "slots" VALUES('spaces/Team',1.80000063289999961847e+09,'','{}');
INSERT INTO "slots" VALUES('project',1.80000063182222199437e+09,'','{}');
INSERT INTO "slots" VALUES('users/1097622904 tries',1800000642.6,'','{}');
CREATE TABLE spaces (
	space TEXT NOT NULL, 
	outsiders BOOLEAN, 
	app TEXT, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (space)
);
INSERT INTO "spaces" VALUES('spaces/Team',0,NULL,1800000000.1);
CREATE TABLE stream_refusals (
	scope TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (scope)
);
CREATE TABLE streams (
	name TEXT NOT NULL, 
	space TEXT NOT NULL, 
	turn TEXT, 
	stop BOOLEAN NOT NULL, 
	created_at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream1','spaces/Team','a7197254ea87',0,1.80000000019999980933e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream2','spaces/Team','019f57bac5a8',0,1.80000000459999942772e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream3','spaces/Team','4d7e10620ee6',0,1.80000030619999980925e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream4','spaces/Team','7160905557af',0,1.80000031059999942781e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream5','spaces/Team','6ce17f42f3b7',0,1.80000061549999952311e+09);
INSERT INTO "streams" VALUES('spaces/Team/streamMessages/Stream6','spaces/Team','9405ef541525',0,1.80000062969999980932e+09);
CREATE TABLE turns (
	position INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	session TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	space TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	place TEXT NOT NULL, 
	anchor TEXT NOT NULL, 
	asker TEXT NOT NULL, 
	asker_name TEXT NOT NULL, 
	asker_email TEXT NOT NULL, 
	request TEXT, 
	asked_at DOUBLE NOT NULL, 
	received_at DOUBLE NOT NULL, 
	started_at DOUBLE, 
	finished_at DOUBLE, 
	sent BOOLEAN NOT NULL, 
	baseline TEXT, 
	stop BOOLEAN NOT NULL, 
	repeated BOOLEAN NOT NULL, 
	shown TEXT, 
	ending TEXT, 
	PRIMARY KEY (position), 
	FOREIGN KEY(session) REFERENCES sessions (name) ON DELETE CASCADE, 
	UNIQUE (id)
);
INSERT INTO "turns" VALUES(1,'a7197254ea87','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','message','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000000.0,1800000000.1,1800000000.1,1.80000000129999971386e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(2,'019f57bac5a8','projects/demo/locations/us/apps/support/assistantSessions/chat-7af912c62a984ebfe609e862f50ca9f4','answer','spaces/Team','spaces/Team/threads/Addon1','spaces/Team/threads/Addon1','spaces/Team/messages/Addon1.Addon1','users/1097622904','Alex Example','alex@example.com',NULL,1800000002.6,1800000002.6,1800000002.6,1.80000000569999933242e+09,1,'{"count":2,"time":1800000000.15}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(3,'4d7e10620ee6','projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf','message','spaces/Team','spaces/Team/threads/Addon2','spaces/Team/threads/Addon2','spaces/Team/messages/Addon2.Addon2','users/1097622904','Alex Example','alex@example.com',NULL,1800000306.1,1800000306.1,1800000306.1,1.80000030729999971387e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(4,'7160905557af','projects/demo/locations/us/apps/support/assistantSessions/chat-745269dda226a7d522e40b13737566cf','answer','spaces/Team','spaces/Team/threads/Addon2','spaces/Team/threads/Addon2','spaces/Team/messages/Addon2.Addon2','users/1097622904','Alex Example','alex@example.com',NULL,1800000308.6,1800000308.6,1800000308.6,1.80000031169999933243e+09,1,'{"count":2,"time":1800000306.15}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(5,'6ce17f42f3b7','projects/demo/locations/us/apps/support/assistantSessions/chat-a58f68d48e0df3a79cabaf044a109f8c','message','spaces/Team','spaces/Team/threads/Addon5','spaces/Team/threads/Addon5','spaces/Team/messages/Addon5.Addon5','users/1097622904','Alex Example','alex@example.com',NULL,1800000614.6,1800000614.6,1800000614.6,1.80000061659999942773e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
INSERT INTO "turns" VALUES(6,'9405ef541525','projects/demo/locations/us/apps/support/assistantSessions/chat-546b80c3e1942fc5837a64fbdaedf9eb','message','spaces/Team','spaces/Team/threads/Addon6','spaces/Team/threads/Addon6','spaces/Team/messages/Addon6.Addon6','users/1097622904','Alex Example','alex@example.com',NULL,1800000629.6,1800000629.6,1800000629.6,1.80000063079999971394e+09,1,'{"count":0,"time":0.0}',0,0,NULL,'answered');
CREATE INDEX ix_jobs_due_at ON jobs (due_at);
CREATE INDEX ix_notices_session ON notices (session);
CREATE INDEX ix_sessions_owner ON sessions (owner);
CREATE INDEX ix_sessions_space ON sessions (space);
CREATE INDEX ix_conversations_session ON conversations (session);
CREATE INDEX ix_turns_asker ON turns (asker, received_at);
CREATE INDEX ix_turns_finished_at ON turns (finished_at);
CREATE INDEX ix_turns_session ON turns (session);
CREATE INDEX ix_people_email ON people (email);
COMMIT;
